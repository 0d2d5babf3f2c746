package rightsize

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// patchHeader marks a file as ours to rewrite.
const patchHeader = "# Written by vpactl rightsize."

// A patchFile is a strategic merge patch with a document for each workload.
type patchFile struct {
	documents []*yaml.Node
	byRef     map[finding.Ref]*yaml.Node
	// earlier has the entries as they were read.
	earlier map[finding.Ref]*kube.Pods
}

// readPatch starts from an earlier run's patch. Once that is part of the build
// its values need no change, and writing only the changes would drop them.
func readPatch(path string) (patch *patchFile, data []byte, err error) {
	patch = &patchFile{byRef: map[finding.Ref]*yaml.Node{}, earlier: map[finding.Ref]*kube.Pods{}}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return patch, nil, nil
	}
	if data, err = os.ReadFile(path); err != nil {
		return nil, nil, fmt.Errorf("%w; give --patch the name of a file", err)
	}
	if len(data) > 0 && !bytes.HasPrefix(data, []byte(patchHeader)) {
		return nil, nil, finding.Errorf(finding.Position{File: path}, "this file is not a patch that rightsize wrote").WithFix("give --patch another name")
	}
	_, body, _ := bytes.Cut(data, []byte("\n"))
	documents, err := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read(path, append([]byte("\n"), body...))
	for _, item := range manifest.Items(documents) {
		patch.documents, patch.byRef[item.Ref] = append(patch.documents, item.Node), item.Node
		patch.earlier[item.Ref] = item.Pods
	}
	return patch, data, err
}

func (p *planner) editByPatch(matches []*match) error {
	patch, old, err := readPatch(p.Patch)
	if err != nil {
		return err
	}
	for _, m := range matches {
		p.assume(patch, m)
	}
	p.decideAll(matches)
	users := map[finding.Ref][]string{}
	for _, m := range matches {
		users[m.patchTarget()] = append(users[m.patchTarget()], m.vpa.Target.String())
	}
	changed := false
	for _, m := range matches {
		for _, d := range m.changes() {
			switch reached := users[m.patchTarget()]; {
			case errors.Is(m.baseErr, errFromChart) && !isKustomized(m.Object):
				d.giveUp(errFromChart.Error(), inValues)
			case !isBuiltWith(m.Object, p.Patch):
				d.giveUp(m.Deployers()[0].String()+" builds it from another folder than the patch's", "give --patch a file in that folder, or use --write")
			case kube.IsCustom(m.GroupKind()):
				d.giveUp("kustomize would replace all of a "+m.Kind+"'s containers with the patch", "use --write")
			case len(reached) > 1:
				d.giveUp(fmt.Sprintf("one patch would reach %d live workloads: %s", len(reached), listed(reached)), "write a patch for each overlay")
			default:
				patch.add(m, d)
				changed = true
			}
		}
		if m.base.Object == nil && patch.byRef[m.Ref] != nil {
			p.plan.warn(finding.Finding{Object: m.Ref, Position: finding.Position{File: p.Patch},
				Message: "the patch uses the built name, as " + m.baseErr.Error(), Fix: "if kustomize finds no such target, take off the overlay's own prefix and namespace"})
		}
	}
	data, err := patch.encode()
	if !changed || bytes.Equal(data, old) {
		return err
	}
	p.plan.Edits = []Edit{{Path: p.Patch, Before: string(old), After: string(data), old: old, data: data}}
	return err
}

// isKustomized reports whether a kustomization has the last word on a chart's object, so that a patch can reach it.
func isKustomized(o *kube.Object) bool {
	step := o.Origin.Step
	return step.Deployer == nil && step.Parent != nil && step.Parent.Kind == kustomize.Kind
}

// isBuiltWith reports whether a patch lies where an expanded object's build can list it. Any other build would fail on it.
func isBuiltWith(o *kube.Object, patch string) bool {
	folder := ""
	for step := range o.Chain() {
		if step.Deployer != nil {
			return folder != "" && source.Contains(folder, patch)
		}
		folder = filepath.Dir(step.Position.File)
	}
	return true
}

// assume lays the patch over a workload that was built without it. Otherwise a
// recommendation that returns to the source's value would leave the patch's in force.
func (p *planner) assume(patch *patchFile, m *match) {
	entry := patch.earlier[m.patchTarget()]
	if entry == nil || m.build != nil && slices.ContainsFunc(m.build.Files, func(file string) bool { return contains(p.Patch, file) }) {
		return
	}
	if m.build != nil {
		p.plan.warn(finding.Finding{Position: finding.Position{File: p.Patch},
			Message: "the build does not use this patch", Fix: "list it under patches in the kustomization"})
	}
	for i, c := range m.template.Containers {
		patched := entry.Template(m.template.Path).Container(c.Name)
		for _, s := range sections {
			for _, name := range kube.Resources {
				if patched != nil && s.of(patched).Text(name) != "" {
					s.set(&m.template.Containers[i], name, s.of(patched).Text(name))
				}
			}
		}
	}
}

// patchTarget is the workload's first name: kustomize finds it by that at every level.
func (m *match) patchTarget() finding.Ref {
	if m.base.Object != nil {
		return m.base.Ref
	}
	return m.Ref
}

func (f *patchFile) add(m *match, d *decision) {
	// kustomize puts a patch's containers first, in its order. Naming them all keeps the pod's own.
	for _, c := range m.template.Containers {
		f.container(m.patchTarget(), m.template.Path, c.Name)
	}
	resources := child(f.container(m.patchTarget(), m.template.Path, d.container.Name), "resources")
	for _, s := range d.sections() {
		yaml.Set(child(resources, string(s)), string(d.resource), yaml.String(d.value()))
	}
}

func (f *patchFile) container(ref finding.Ref, templatePath, name string) *yaml.Node {
	root := f.byRef[ref]
	if root == nil {
		root = yaml.Map()
		yaml.Set(root, "apiVersion", yaml.String(ref.APIVersion))
		yaml.Set(root, "kind", yaml.String(ref.Kind))
		yaml.Set(child(root, "metadata"), "name", yaml.String(ref.Name))
		if ref.Namespace != "" {
			yaml.Set(child(root, "metadata"), "namespace", yaml.String(ref.Namespace))
		}
		f.documents, f.byRef[ref] = append(f.documents, root), root
	}
	spec := child(root, append(strings.Split(templatePath, "."), "spec")...)
	containers := yaml.Elements(spec, "containers")
	if i := slices.IndexFunc(containers, func(n *yaml.Node) bool { return yaml.Text(n, "name") == name }); i >= 0 {
		return containers[i]
	}
	added := yaml.Map()
	yaml.Set(added, "name", yaml.String(name))
	yaml.Set(spec, "containers", yaml.Sequence(append(containers, added)...))
	return added
}

// child returns the mapping at a path, which it makes if need be.
func child(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		if !yaml.IsMap(yaml.Get(n, key)) {
			yaml.Set(n, key, yaml.Map())
		}
		n = yaml.Get(n, key)
	}
	return n
}

func (f *patchFile) encode() ([]byte, error) {
	texts := make([][]byte, len(f.documents))
	for i, root := range f.documents {
		var err error
		if texts[i], err = yaml.Encode(root); err != nil {
			return nil, err
		}
	}
	return append([]byte(patchHeader+" List it under patches in the kustomization.\n"), bytes.Join(texts, []byte("---\n"))...), nil
}
