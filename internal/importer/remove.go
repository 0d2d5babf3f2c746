package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
	"github.com/vpagen/vpagen/profiles"
)

// A remover takes VPAs out of their files and kustomizations, in drafts.
type remover struct {
	*run
	drafts
	checkout string
	index    *kustomize.Index
	// built has the Canonical kustomizations that the paths build, and what those read. It is in order.
	built []string
}

func newRemover(r *run) *remover {
	m := &remover{run: r, drafts: drafts{}, checkout: source.CheckoutOf(r.Paths[0])}
	m.index = kustomize.NewIndex(m.checkout)
	steps := map[string]bool{}
	for _, o := range r.input.Objects() {
		for step := range o.Chain() {
			steps[step.Position.File] = true
		}
	}
	var files []string
	for file := range steps {
		files = append(files, source.Canonical(file))
	}
	m.built = m.index.Within(files)
	return m
}

func (c *candidate) items() []*manifest.Item { return append([]*manifest.Item{c.Item}, c.copies...) }

// isDumped reports whether an item is only a record of a cluster's object, which is no source to edit.
func (m *remover) isDumped(item *manifest.Item) bool {
	return item.Origin == nil && (item.ReadFrom == "stdin" || isLive(item) && slices.Contains(m.Paths, item.ReadFrom))
}

// written returns a VPA and its patches as the files have them. A nil stands for what is in no file.
func (m *remover) written(c *candidate) (objects []*kube.Object) {
	for _, item := range c.items() {
		switch {
		case m.isDumped(item):
		case item.Origin == nil:
			objects = append(objects, item.Object)
		default:
			objects = append(objects, item.Origin.Written)
			for _, patch := range item.Origin.Patches {
				if patch.VPA != nil && c.wasNamed(patch.Name) {
					objects = append(objects, patch)
				}
			}
		}
	}
	return objects
}

func (c *candidate) wasNamed(name string) bool {
	return name == c.Name || c.Origin != nil && c.Origin.Written != nil && name == c.Origin.Written.Name
}

// holder returns the object whose file has the opt-in, or nil.
func (o *optIn) holder() *kube.Object {
	if o.on.Origin == nil {
		return o.on
	}
	for _, written := range slices.Backward(append([]*kube.Object{o.on.Origin.Written}, o.on.Origin.Patches...)) {
		if written != nil && written.Annotations[o.key] == o.profile && !o.on.IsFromChart() {
			return written
		}
	}
	return nil
}

// obstacle says why a candidate cannot be removed, or returns "".
func (m *remover) obstacle(c *candidate) string {
	const byHand = "; without --write, vpagen import prints its config, and you can remove it by hand"
	for _, o := range m.written(c) {
		if why := m.whyUntouchable(o); why != "" {
			return "it is " + why + byHand
		}
		text, err := m.text(o.Position.File)
		if err == nil {
			_, err = yamledit.RemoveObject(text, o.Position.Line, o.Ref)
		}
		if err != nil {
			return fmt.Sprintf("it cannot be removed from %s: %v%s", o.Position.File, err, byHand)
		}
	}
	if c.optIn == nil {
		return ""
	}
	if chosen, err := m.base.config.Profile(c.optIn.profile); err == nil && fixedMeaning(chosen) == meaning(c.spec) {
		return ""
	}
	if why := m.whyUntouchable(c.optIn.holder()); why != "" {
		return fmt.Sprintf("the annotation %s of %s would outrank its target, and is %s; remove that annotation first", c.optIn.key, c.optIn.on.Ref, why)
	}
	return ""
}

func (m *remover) whyUntouchable(o *kube.Object) string {
	if o == nil || !(&source.Disk{}).Has(o.Position.File) {
		return "in no file that can be edited"
	}
	file := source.Canonical(o.Position.File)
	if !source.Contains(m.checkout, file) && !slices.ContainsFunc(m.Paths, func(path string) bool { return source.Contains(path, file) }) {
		return "in " + o.Position.File + ", outside of this checkout"
	}
	if link := m.index.LinkTo(file); link != "" {
		return fmt.Sprintf("in %s, which the link %s leads to", shown(file), filepath.Join(shown(filepath.Dir(link)), filepath.Base(link)))
	}
	if user := m.otherUser(file); user != "" {
		return fmt.Sprintf("in %s, which %s builds too, and that is no PATH", o.Position.File, user)
	}
	return ""
}

// otherUser returns the folder of a kustomization that reads a Canonical file and is not among those built, or "".
func (m *remover) otherUser(file string) string {
	for _, user := range m.index.Users(file) {
		if _, isBuilt := slices.BinarySearch(m.built, user); !isBuilt {
			return shown(filepath.Dir(user))
		}
	}
	return ""
}

// plan drafts all edits, and returns them once a render of the drafts is right.
func (m *remover) plan(taken []*candidate, configText []byte, config *profiles.Config) ([]Edit, error) {
	if user := m.otherUser(source.Canonical(m.base.path)); user != "" {
		return nil, finding.Errorf(finding.Position{File: m.base.path}, "%s builds with this config too, and would get these VPAs as well", user).
			WithFix("nothing was written; give each overlay a config of its own")
	}
	if err := m.setOptIns(taken); err != nil {
		return nil, err
	}
	// The config's document may share a file with VPAs, so all goes from the last line up.
	changes := map[finding.Position]func([]byte) ([]byte, error){}
	changes[finding.Position{File: source.Canonical(m.base.path), Line: m.base.line}] = m.base.replacement(configText)
	for _, c := range taken {
		for _, o := range m.written(c) {
			at := finding.Position{File: source.Canonical(o.Position.File), Line: o.Position.Line}
			changes[at] = func(text []byte) ([]byte, error) { return yamledit.RemoveObject(text, at.Line, o.Ref) }
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(changes), func(a, b finding.Position) int { return cmp.Compare(b.Line, a.Line) }) {
		if err := m.change(at.File, changes[at]); err != nil {
			return nil, err
		}
	}
	for _, file := range m.built {
		if kustomize.IsFileName(file) {
			if err := m.change(file, func(text []byte) ([]byte, error) { return m.unlist(file, text, taken) }); err != nil {
				return nil, err
			}
		}
	}
	if err := m.rehearse(taken, config); err != nil {
		return nil, err
	}
	return m.edits(source.Canonical(m.base.path))
}

func (m *remover) setOptIns(taken []*candidate) error {
	for _, c := range taken {
		if !c.changesOptIn() {
			continue
		}
		o := c.optIn.holder()
		if err := m.change(o.Position.File, func(text []byte) ([]byte, error) {
			file, err := yamledit.Open(o.Position.File, text)
			if err != nil {
				return nil, err
			}
			slot, err := file.Find(o.Ref, o.Position.Line, "metadata", "annotations", c.optIn.key)
			if err != nil {
				return nil, err
			}
			slot.Set(c.profile)
			return file.Edited()
		}); err != nil {
			return err
		}
	}
	return nil
}

// unlist takes out of a kustomization the files that are gone, and the patches for nothing but a VPA that is.
func (m *remover) unlist(file string, text []byte, taken []*candidate) ([]byte, error) {
	root, err := yaml.ParseOne(file, text)
	if err != nil {
		return nil, err
	}
	isTaken := func(kind, name string) bool {
		return kind == kube.VPAKind.Kind && slices.ContainsFunc(taken, func(c *candidate) bool { return c.wasNamed(name) })
	}
	for _, key := range []string{"resources", "bases", "patches", "patchesStrategicMerge", "patchesJson6902"} {
		for i, entry := range slices.Backward(yaml.Elements(root, key)) {
			path := cmp.Or(entry.Value, yaml.Text(entry, "path"))
			inline, _ := yaml.ParseOne("", []byte(cmp.Or(entry.Value, yaml.Text(entry, "patch")))) // it may be a path, or several patches
			ref := kube.RefOf(inline)
			if target := yaml.Get(entry, "target"); target != nil {
				ref.Kind, ref.Name = yaml.Text(target, "kind"), yaml.Text(target, "name")
			}
			if isTaken(ref.Kind, ref.Name) || path != "" && m.isEmptied(source.Resolve(filepath.Dir(file), path)) {
				if text, err = yamledit.RemoveElement(text, root.Line, key, i); err != nil {
					return nil, err
				}
			}
		}
	}
	return text, nil
}

func (m *remover) sources() []string {
	dumps := map[string]bool{"-": true}
	for _, item := range m.input.Items() {
		dumps[item.ReadFrom] = dumps[item.ReadFrom] || item.VPA != nil && m.isDumped(item)
	}
	return slices.DeleteFunc(slices.Clone(m.Paths), func(path string) bool { return dumps[path] || m.isEmptied(path) })
}
