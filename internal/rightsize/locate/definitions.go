package locate

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// definitions reads files as they are written, with no patch and no substitution.
// It caches their objects by file and line.
type definitions map[string]map[int]*yaml.Node

// tree returns nil if the file does not have the object.
func (d definitions) tree(definition *kube.Object) *yaml.Node {
	file := definition.Position.File
	if d[file] == nil {
		d[file] = map[int]*yaml.Node{}
		data, _ := (&source.Disk{}).ReadFile(file)
		documents, _ := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read(file, data)
		for _, item := range manifest.Items(documents) {
			d[file][item.Position.Line] = item.Node
		}
	}
	return d[file][definition.Position.Line]
}

// document returns the first document of a file that is not empty.
func (definitions) document(file string) (finding.Position, *yaml.Node) {
	data, _ := (&source.Disk{}).ReadFile(file) // editing it will say what is wrong
	text, _ := yaml.ToUTF8(file, data)
	at := finding.Position{File: file, Line: 1}
	for _, chunk := range yaml.Split(text) {
		at.Line = chunk.Line
		if root, _ := yaml.ParseOne(file, chunk.Text); !yaml.IsNull(root) {
			return at, root
		}
	}
	return at, nil
}

func (d definitions) wholeFile(file string) layer {
	at, root := d.document(file)
	return layer{Address: change.Address{Position: at}, values: cmp.Or(root, yaml.Map())}
}

// A fragment is an object's definition, one of its patches, or one operation of a JSON patch.
type fragment struct {
	change.Address
	root *yaml.Node
	// pointer is the part of the object that an operation sets.
	pointer []string
	// generic is true for a patch that does not name the object.
	generic bool
}

// layersIn returns the places in which a field of an object is written, or could be, in the order in which they apply.
func (d definitions) layersIn(holder *kube.Object, field []string) (layers []layer) {
	for i, p := range d.fragmentsOf(holder) {
		shared := min(len(field), len(p.pointer))
		if !slices.Equal(field[:shared], p.pointer[:shared]) {
			continue
		}
		rest := probe.Path(field[shared:])
		found := layer{
			Address:   p.Below(rest...),
			values:    rest.In(p.root),
			prefix:    p.pointer[shared:],
			onlyIfSet: p.generic,
		}
		// A patch replaces a list or a text whole, so it must have that already.
		isMergeable := holder.GroupKind() == kube.HelmReleaseKind || i == 0 && p.Object.Kind != ""
		if found.values == nil && !isMergeable {
			continue
		}
		// Values that are given as text replace all earlier ones.
		if found.values != nil && found.values.Kind == yaml.ScalarNode && len(found.prefix) == 0 {
			found.values, _ = yaml.ParseOne("", []byte(found.values.Value))
			layers = nil
		}
		layers = append(layers, found)
	}
	return layers
}

func (d definitions) fragmentsOf(o *kube.Object) []fragment {
	var fragments []fragment
	written := o.Written()
	add := func(definition *kube.Object) {
		if root := d.tree(definition); root != nil {
			fragments = append(fragments, fragment{
				Address: change.Address{Position: definition.Position, Object: definition.Ref},
				root:    root,
				generic: definition.Name != written.Name && definition.Name != o.Name,
			})
		}
	}
	// A component's patch belongs to no step, so it is added along with the next patch that does.
	rest := definitionsOf(o)
	for step := range o.Chain() {
		for i, definition := range slices.Backward(rest) {
			if definition == written || slices.Contains(step.Files, definition.Position.File) {
				for _, earlier := range rest[:i+1] {
					add(earlier)
				}
				rest = rest[i+1:]
				break
			}
		}
		fragments = append(fragments, d.listedPatches(step, o)...)
	}
	for _, definition := range rest {
		add(definition)
	}
	return fragments
}

// listedPatches returns an object's inline and JSON patches in a kustomization or a Flux Kustomization.
func (d definitions) listedPatches(step *kube.Step, o *kube.Object) (fragments []fragment) {
	var list fragment
	switch {
	case step.Kind == kustomize.Kind:
		list.Position, list.root = d.document(step.Position.File)
		list.Path = []string{"patches"}
	case step.Deployer != nil && step.Deployer.GroupKind() == kube.FluxKustomizationKind:
		written := step.Deployer.Written()
		list.Address = change.Address{Position: written.Position, Object: written.Ref,
			Path: []string{"spec", "patches"}}
		list.root = d.tree(written)
	}
	for i, entry := range yaml.Elements(list.root, list.Path...) {
		patch := fragment{Address: list.Below(strconv.Itoa(i), "patch")}
		patch.root, _ = yaml.ParseOne("", []byte(cmp.Or(yaml.Get(entry, "patch"), yaml.String("")).Value))
		if path := yaml.Text(entry, "path"); path != "" {
			patch.Address = change.Address{}
			patch.Position, patch.root = d.document(source.Resolve(filepath.Dir(list.File), path))
			if yaml.Elements(patch.root) == nil {
				continue // a strategic merge patch in a file is among Origin.Patches already
			}
		}
		if applies, named := targets(cmp.Or(yaml.Get(entry, "target"), selfTarget(patch.root)), o); applies {
			patch.generic = !named
			fragments = append(fragments, patch.operations()...)
		}
	}
	return fragments
}

func selfTarget(patch *yaml.Node) *yaml.Node {
	target := yaml.Map()
	yaml.Set(target, "kind", yaml.String(yaml.Text(patch, "kind")))
	yaml.Set(target, "name", yaml.String(yaml.Text(patch, "metadata", "name")))
	return target
}

// targets reports whether a patch's target is known to select an object, and whether it does so by its exact name.
func targets(target *yaml.Node, o *kube.Object) (applies, named bool) {
	kind, name := yaml.Text(target, "kind"), yaml.Text(target, "name")
	named = name == o.Name || name == o.Written().Name
	fits, _ := regexp.MatchString("^(?:"+cmp.Or(name, ".*")+")$", o.Name) // kustomize has accepted it
	selector, err := labels.Parse(yaml.Text(target, "labelSelector"))
	isSelected := err == nil && selector.Matches(labels.Set(o.Labels)) && yaml.Text(target, "annotationSelector") == ""
	kindFits := kind == o.Kind || kind == "" && name != ""
	return kindFits && (named || fits) && isSelected, named
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// operations splits a JSON patch into the operations that set a value. It returns any other patch whole.
func (p fragment) operations() (fragments []fragment) {
	if yaml.IsMap(p.root) {
		return []fragment{p}
	}
	for i, operation := range yaml.Elements(p.root) {
		if verb := yaml.Text(operation, "op"); verb != "add" && verb != "replace" {
			continue
		}
		next := fragment{Address: p.Below(strconv.Itoa(i), "value"), root: yaml.Get(operation, "value"), generic: true}
		for step := range strings.SplitSeq(strings.TrimPrefix(yaml.Text(operation, "path"), "/"), "/") {
			next.pointer = append(next.pointer, pointerEscapes.Replace(step))
		}
		fragments = append(fragments, next)
	}
	return fragments
}
