package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// A remover takes VPAs out of their files and kustomizations, in drafts.
type remover struct {
	*run
	change.Set
	checkout *fleet.Checkout
	// otherUsers names a build that is none of the paths, by each Canonical file that it takes objects or a config
	// from.
	otherUsers map[string]string
	// trials has, for each file, the VPAs that were found to be removable.
	trials map[string]*yamledit.Removal
}

func newRemover(r *run) (m *remover, err error) {
	m = &remover{run: r, Set: change.NewSet(), trials: map[string]*yamledit.Removal{}}
	if m.checkout, err = r.Survey(); err == nil {
		m.findOtherUsers()
	}
	return m, err
}

// isDumped reports whether an item comes from a dump of a cluster, and so has no source file to edit.
func (m *remover) isDumped(item *manifest.Item) bool {
	return item.Origin == nil && (item.ReadFrom == "stdin" ||
		isLive(item) && slices.Contains(m.run.Paths, item.ReadFrom))
}

// sourceObjects returns a VPA and its patches as the files have them. An element is nil if it is in no file.
func (m *remover) sourceObjects(c *candidate) (objects []*kube.Object) {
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

// wasNamed reports whether the VPA has a name now, or had it before the build renamed it.
func (c *candidate) wasNamed(name string) bool {
	return name == c.Name || c.Origin != nil && c.Origin.Written != nil && name == c.Origin.Written.Name
}

// sourceObject returns the object or patch whose file has the annotation, or nil.
func (o *optIn) sourceObject() *kube.Object {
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

// checkRemovable says why a candidate cannot be removed from its files, or returns "".
func (m *remover) checkRemovable(c *candidate) string {
	const byHand = "; without --write, vpagen import prints its config, and you can remove it by hand"
	for _, o := range m.sourceObjects(c) {
		if why := m.checkEditable(o); why != "" {
			return "it is " + why + byHand
		}
		text, err := m.Text(o.Position.File)
		if m.trials[o.Position.File] == nil {
			m.trials[o.Position.File] = yamledit.NewRemoval(text)
		}
		if err == nil {
			err = m.trials[o.Position.File].Add(o.Position.Line, o.Ref)
		}
		if err != nil {
			return fmt.Sprintf("it cannot be removed from %s: %v%s", o.Position.File, err, byHand)
		}
	}
	if c.optIn == nil || c.optInMatches(m.base.config) {
		return ""
	}
	if why := m.checkEditable(c.optIn.sourceObject()); why != "" {
		return fmt.Sprintf("the annotation %s of %s would outrank its target, and is %s; remove that annotation first",
			c.optIn.key, c.optIn.on.Ref, why)
	}
	return ""
}

// checkEditable says why an object's file may not be edited, in words that follow "it is", or returns "".
func (m *remover) checkEditable(o *kube.Object) string {
	if o == nil || !(&source.Disk{}).Has(o.Position.File) {
		return "in no file that can be edited"
	}
	file := source.Canonical(o.Position.File)
	isInPaths := slices.ContainsFunc(m.run.Paths, func(path string) bool { return source.Contains(path, file) })
	if !m.checkout.Contains(file) && !isInPaths {
		return "in " + o.Position.File + ", outside of this checkout"
	}
	if link := m.checkout.LinkTo(file); link != "" {
		return fmt.Sprintf("in %s, which the link %s leads to", displayPath(file), link)
	}
	if user := m.otherUser(file); user != "" {
		return fmt.Sprintf("in %s, which %s may build too, and that is no PATH", o.Position.File, user)
	}
	return ""
}

// plan drafts all edits, and fails unless a render of the drafts gives the same VPAs.
func (m *remover) plan(taken []*candidate, configText []byte, config *profiles.Config) error {
	configPath := source.Canonical(m.base.path)
	if user := m.otherUser(configPath); user != "" {
		at := finding.Position{File: m.base.path}
		return finding.Errorf(at, "%s builds with this config too, and would get these VPAs as well", user).
			WithFix("nothing was written; give each overlay a config of its own")
	}
	if err := m.setOptIns(taken); err != nil {
		return err
	}
	if err := m.moveToConfig(taken, configText); err != nil {
		return err
	}
	m.deleteEmptied()
	for _, file := range slices.Sorted(maps.Keys(m.input.Files())) {
		if !kustomize.IsFileName(file) || !(&source.Disk{}).Has(file) {
			continue
		}
		prune := func(text []byte) ([]byte, error) { return m.pruneKustomization(file, text, taken) }
		if err := m.change(file, prune); err != nil {
			return err
		}
	}
	return m.verify(taken, config)
}

// moveToConfig drafts the new config, and removes the VPAs from their files.
func (m *remover) moveToConfig(taken []*candidate, configText []byte) error {
	// The config and the VPAs may share a file. Editing from the bottom up keeps the other line numbers valid.
	var below, others []*kube.Object
	for _, c := range taken {
		for _, o := range m.sourceObjects(c) {
			if o.Position.Line > m.base.line && source.Canonical(o.Position.File) == source.Canonical(m.base.path) {
				below = append(below, o)
			} else {
				others = append(others, o)
			}
		}
	}
	err := m.changeEach(below, removeObjects)
	if err == nil {
		err = m.change(m.base.path, m.base.replacement(configText))
	}
	if err == nil {
		err = m.changeEach(others, removeObjects)
	}
	return err
}

func removeObjects(text []byte, objects []*kube.Object) ([]byte, error) {
	removal := yamledit.NewRemoval(text)
	for _, o := range objects {
		if err := removal.Add(o.Position.Line, o.Ref); err != nil {
			return nil, err
		}
	}
	return removal.Text()
}

func (m *remover) setOptIns(taken []*candidate) error {
	byObject := map[*kube.Object]*candidate{}
	for _, c := range taken {
		if c.changesOptIn() {
			byObject[c.optIn.sourceObject()] = c
		}
	}
	return m.changeEach(slices.Collect(maps.Keys(byObject)), func(text []byte, objects []*kube.Object) ([]byte, error) {
		file, err := yamledit.Open(objects[0].Position.File, text)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			slot, err := file.Find(o.Ref, o.Position.Line, "metadata", "annotations", byObject[o].optIn.key)
			if err != nil {
				return nil, err
			}
			slot.Set(byObject[o].profile)
		}
		return file.Edited()
	})
}

// pruneKustomization removes the entries for deleted files, and the patches that apply only to a removed VPA.
func (m *remover) pruneKustomization(file string, text []byte, taken []*candidate) ([]byte, error) {
	root, err := yaml.ParseOne(file, text)
	if err != nil {
		return nil, err
	}
	isTaken := func(kind, name string) bool {
		wasNamed := func(c *candidate) bool { return c.wasNamed(name) }
		return kind == kube.VPAKind.Kind && slices.ContainsFunc(taken, wasNamed)
	}
	for _, key := range []string{"resources", "bases", "patches", "patchesStrategicMerge", "patchesJson6902"} {
		var gone []int
		for i, entry := range yaml.Elements(root, key) {
			path := cmp.Or(entry.Value, yaml.Text(entry, "path"))
			// The text may be a path, or several patches. Then it does not parse as an object, and ref is empty.
			inline, _ := yaml.ParseOne("", []byte(cmp.Or(entry.Value, yaml.Text(entry, "patch"))))
			ref := kube.RefOf(inline)
			if target := yaml.Get(entry, "target"); target != nil {
				ref.Kind, ref.Name = yaml.Text(target, "kind"), yaml.Text(target, "name")
			}
			if isTaken(ref.Kind, ref.Name) || path != "" && m.Deletes(source.Resolve(filepath.Dir(file), path)) {
				gone = append(gone, i)
			}
		}
		if text, err = yamledit.RemoveElements(text, root.Line, key, gone...); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// sources returns the paths that are left to render once the edits are made.
func (m *remover) sources() []string {
	dumps := map[string]bool{"-": true}
	for _, item := range m.input.Items() {
		if item.VPA != nil && m.isDumped(item) {
			dumps[item.ReadFrom] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(m.run.Paths), func(path string) bool {
		return dumps[path] || m.Deletes(path)
	})
}
