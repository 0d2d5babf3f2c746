package locate

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// OverrideFile has the patches that a kustomization gets.
const OverrideFile = "rightsize.yaml"

// An Override is a strategic merge patch that gives one build a figure of its own.
type Override struct {
	// List has the patches of a kustomization, or of a deployer.
	List   change.Address
	Target finding.Ref
	// Sized and Container are set for a workload. The location's path then starts at that container's resources.
	Sized     *kube.Template
	Container string
	// Metric is set for a scaler, which gets a JSON patch.
	Metric *kube.Metric
}

// isInline is true for a deployer's list, which can name no file, and for a JSON patch, which names no target.
func (o Override) isInline() bool { return len(o.List.Path) > 1 || o.Metric != nil }

// key is the same for those that are written together.
func (o Override) key(l *Locator) string { return fmt.Sprint(l.keyOf(o.List), o.Metric != nil) }

func (l *Locator) canAddTo(o Override, file string) bool {
	if l.readOnly(o.List.File) != "" {
		return false
	}
	if o.isInline() {
		// Of several sources, any could be the one. An item of a List has no document of its own.
		root := l.definitions.tree(&kube.Object{Position: o.List.Position})
		if yaml.Get(root, "spec", "sources") != nil || yaml.Get(l.definitions.wholeFile(file).values, "items") != nil {
			return false
		}
	} else if text, err := l.files.Text(file); err != nil ||
		len(text) > 0 && (!isPatch(text) || l.readOnly(file) != "") {
		return false
	}
	set, _ := l.files.Draft(nil)
	return set.Append(o.List, yaml.Map()) == nil
}

// A Write is an amount for a location.
type Write struct {
	*Location
	Value string
}

// Draft returns the files with some amounts written, and why it has left any alone, by its Canonical path.
func (l *Locator) Draft(writes []Write) (change.Set, map[string]error) {
	// Copies of a chart's defaults come first, so that an amount overrides them.
	var blocks, settings []change.Setting
	var lists []string
	overrides := map[string][]Write{}
	for _, w := range writes {
		if w.Override == nil {
			block, own := w.Settings(w.Value)
			blocks, settings = append(blocks, block...), append(settings, own)
			continue
		}
		key := w.Override.key(l)
		if overrides[key] = append(overrides[key], w); len(overrides[key]) == 1 {
			lists = append(lists, key)
		}
	}
	set, failures := l.files.Draft(append(blocks, settings...))
	for _, key := range lists {
		add := l.addOverrides
		if overrides[key][0].Override.Metric != nil {
			add = addTargets
		}
		if err := add(set, overrides[key]); err != nil {
			failures[l.files.Canonical(overrides[key][0].File)] = err
		}
	}
	return set, failures
}

func addTargets(set change.Set, writes []Write) error {
	entries := make([]*yaml.Node, len(writes))
	for i, w := range writes {
		var err error
		if entries[i], err = targetPatch(w.Override, w.Value); err != nil {
			return err
		}
	}
	return set.Append(writes[0].Override.List, entries...)
}

// addOverrides adds those of one list.
func (l *Locator) addOverrides(set change.Set, writes []Write) error {
	first := writes[0]
	var old []byte
	if !first.Override.isInline() {
		old, _ = set.Text(first.File) // canAddTo has read it
	}
	patch, err := ReadPatch(first.File, old)
	if err != nil {
		return err
	}
	for _, w := range writes {
		block, _ := w.Settings(w.Value)
		for _, s := range block {
			patch.setValue(w.Override.Target, s.Path, s.Value)
		}
	}
	for _, w := range writes {
		if o := w.Override; o.Sized == nil {
			_, own := w.Settings(w.Value)
			patch.setValue(o.Target, w.Path, own.Value)
		} else {
			patch.Set(Target{Workload: o.Target}, o.Sized, o.Container, kube.Section(w.Path[0]), w.Path[1], w.Value)
		}
	}
	if first.Override.isInline() {
		entries, err := inline(patch.documents, true)
		if err != nil {
			return err
		}
		return set.Append(first.Override.List, entries...)
	}
	text, err := patch.Text(" When a container or a workload is removed, delete its entry.")
	if err != nil {
		return err
	}
	list, entry := first.Override.List, yaml.Map()
	yaml.Set(entry, "path", yaml.String(OverrideFile))
	if !slices.Contains(kustomize.OutlineOf(&source.Disk{}, list.File).Reads, l.files.Canonical(first.File)) {
		err = set.Append(list, entry)
	}
	if err == nil {
		set.Put(first.File, text)
	}
	return err
}
