package locate

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// mark starts each file and each post-renderer that rightsize wrote, and may therefore rewrite.
const mark = "# Written by vpactl rightsize."

func isPatch(text []byte) bool { return bytes.HasPrefix(text, []byte(mark)) }

// Patch is a file of strategic merge patches: one for each workload, or for the HelmRelease that makes it.
type Patch struct {
	path      string
	documents []*yaml.Node
	byRef     map[finding.Ref]*yaml.Node
	// entries has the patch of each workload.
	entries map[Target]*yaml.Node
	// rendered has the entries that go into each HelmRelease's post-renderer, in order.
	rendered map[finding.Ref][]*yaml.Node
}

// Target is a workload in a patch. With a Release, it is reached by a post-renderer of that HelmRelease.
type Target struct{ Release, Workload finding.Ref }

// ReadPatch starts from an earlier run's patch. Once that is part of the build
// its values need no change, and writing only the changes would drop them.
func ReadPatch(path string, old []byte) (*Patch, error) {
	if len(old) > 0 && !isPatch(old) {
		return nil, finding.Errorf(finding.Position{File: path}, "this file is not a patch that rightsize wrote").
			WithFix("give --patch another name")
	}
	p := &Patch{
		path:     path,
		byRef:    map[finding.Ref]*yaml.Node{},
		entries:  map[Target]*yaml.Node{},
		rendered: map[finding.Ref][]*yaml.Node{},
	}
	if len(old) == 0 {
		return p, nil
	}
	// Blank the first line, so that the mark is not kept as a comment and the line numbers still hold.
	_, body, _ := bytes.Cut(old, []byte("\n"))
	reader := manifest.Reader{Keep: func(*kube.Object) bool { return true }}
	documents, err := reader.Read(path, append([]byte("\n"), body...))
	for _, item := range manifest.Items(documents) {
		p.documents = append(p.documents, item.Node)
		p.byRef[item.Ref] = item.Node
		p.entries[Target{Workload: item.Ref}] = item.Node
		p.readPostRenderers(item)
	}
	return p, err
}

// readPostRenderers adds the entries that an earlier run put into a HelmRelease.
func (p *Patch) readPostRenderers(release *manifest.Item) {
	for _, renderer := range PostRenderers(release.Node) {
		if !isOurs(renderer) {
			continue
		}
		for _, entry := range yaml.Elements(renderer, "kustomize", "patches") {
			text := strings.TrimPrefix(yaml.Text(entry, "patch"), mark)
			if root, _ := yaml.ParseOne(p.path, []byte(text)); yaml.IsMap(root) {
				p.entries[Target{release.Ref, kube.RefOf(root)}] = root
				p.rendered[release.Ref] = append(p.rendered[release.Ref], root)
			}
		}
	}
}

// PostRenderers returns the post-renderers of a HelmRelease.
func PostRenderers(release *yaml.Node) []*yaml.Node {
	return yaml.Elements(release, "spec", "postRenderers")
}

// UserPostRenderers returns the post-renderers of a HelmRelease that no Patch has added.
func UserPostRenderers(release *yaml.Node) []*yaml.Node {
	return slices.DeleteFunc(slices.Clone(PostRenderers(release)), isOurs)
}

func isOurs(renderer *yaml.Node) bool {
	patches := yaml.Elements(renderer, "kustomize", "patches")
	return len(patches) > 0 && strings.HasPrefix(yaml.Text(patches[0], "patch"), mark)
}

// Earlier returns what the patch sets in a workload's template, or nil.
func (p *Patch) Earlier(target Target, templatePath string) *kube.Template {
	if p.entries[target] == nil {
		return nil
	}
	o, err := kube.Read(p.entries[target], p.path)
	if err != nil || o.Pods == nil {
		return nil
	}
	return o.Pods.Template(templatePath)
}

// Set gives a value to a field below the resources of a container.
func (p *Patch) Set(
	target Target, template *kube.Template, container string, section kube.Section, resource, value string,
) {
	spec := yaml.MapAt(p.entry(target), append(strings.Split(template.Path, "."), "spec")...)
	// kustomize puts a patch's containers first, in its order. Naming those before this one keeps the pod's own.
	for _, c := range template.Containers {
		containerIn(spec, c.Name)
		if c.Name == container {
			break
		}
	}
	yaml.Set(yaml.MapAt(containerIn(spec, container), "resources", string(section)), resource, yaml.String(value))
}

func (p *Patch) setValue(target finding.Ref, path []string, value *yaml.Node) {
	yaml.Set(yaml.MapAt(p.document(target), path[:len(path)-1]...), path[len(path)-1], value)
}

func (p *Patch) entry(target Target) *yaml.Node {
	switch {
	case p.entries[target] != nil:
	case target.Release.Name == "":
		p.entries[target] = p.document(target.Workload)
	default:
		p.document(target.Release)
		p.entries[target] = newObject(target.Workload)
		p.rendered[target.Release] = append(p.rendered[target.Release], p.entries[target])
	}
	return p.entries[target]
}

func (p *Patch) document(ref finding.Ref) *yaml.Node {
	if p.byRef[ref] == nil {
		p.byRef[ref] = newObject(ref)
		p.documents = append(p.documents, p.byRef[ref])
	}
	return p.byRef[ref]
}

func newObject(ref finding.Ref) *yaml.Node {
	root := yaml.Map()
	yaml.Set(root, "apiVersion", yaml.String(ref.APIVersion))
	yaml.Set(root, "kind", yaml.String(ref.Kind))
	yaml.Set(yaml.MapAt(root, "metadata"), "name", yaml.String(ref.Name))
	if ref.Namespace != "" {
		yaml.Set(yaml.MapAt(root, "metadata"), "namespace", yaml.String(ref.Namespace))
	}
	return root
}

func containerIn(spec *yaml.Node, name string) *yaml.Node {
	containers := yaml.Elements(spec, "containers")
	if i := slices.IndexFunc(containers, func(n *yaml.Node) bool { return yaml.Text(n, "name") == name }); i >= 0 {
		return containers[i]
	}
	added := yaml.Map()
	yaml.Set(added, "name", yaml.String(name))
	yaml.Set(spec, "containers", yaml.Sequence(append(containers, added)...))
	return added
}

// PostRender writes a HelmRelease's entries as its last post-renderer.
// kustomize replaces a list of a custom kind whole, so the patch has to repeat the other post-renderers.
func (p *Patch) PostRender(release finding.Ref, others []*yaml.Node) error {
	entries, err := inline(p.rendered[release], false)
	if len(entries) > 0 {
		ours := yaml.Map()
		yaml.Set(yaml.MapAt(ours, "kustomize"), "patches", yaml.Sequence(entries...))
		renderers := yaml.Sequence(append(slices.Clone(others), ours)...)
		yaml.Set(yaml.MapAt(p.document(release), "spec"), "postRenderers", renderers)
	}
	return err
}

// inline returns patches as the entries of a list.
func inline(patches []*yaml.Node, byNamespace bool) (entries []*yaml.Node, _ error) {
	for _, root := range patches {
		target := kube.RefOf(root)
		if !byNamespace {
			target.Namespace = ""
		}
		entry, err := entryFor(target, root)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func entryFor(target finding.Ref, patch *yaml.Node) (*yaml.Node, error) {
	text, err := yaml.Encode(patch)
	entry, body := yaml.Map(), yaml.String(mark+"\n"+string(text))
	body.Style = yaml.LiteralStyle
	yaml.Set(yaml.MapAt(entry, "target"), "kind", yaml.String(target.Kind))
	// The name is a pattern, which a variable of Flux would break.
	name := strings.ReplaceAll(regexp.QuoteMeta(target.Name), `\.`, ".")
	yaml.Set(yaml.MapAt(entry, "target"), "name", yaml.String(name))
	if target.Namespace != "" {
		yaml.Set(yaml.MapAt(entry, "target"), "namespace", yaml.String(target.Namespace))
	}
	yaml.Set(entry, "patch", body)
	return entry, err
}

// Text returns the patch with a remark in its first line, or nil if it is empty.
func (p *Patch) Text(remark string) ([]byte, error) {
	if len(p.documents) == 0 {
		return nil, nil
	}
	texts := make([][]byte, len(p.documents))
	for i, root := range p.documents {
		var err error
		if texts[i], err = yaml.Encode(root); err != nil {
			return nil, err
		}
	}
	return append([]byte(mark+remark+"\n"), bytes.Join(texts, []byte("---\n"))...), nil
}
