package kustomize

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
)

// A level is a kustomization that is being built.
type level struct {
	folder string
	step   *kube.Step
	// role is asPluginConfig if its objects configure transformers, and else asResource.
	role role
	// namespace is the one that its charts get by default.
	namespace string
	// unread has the roles of the entries that kustomize has yet to read, by Canonical path.
	unread map[string][]role
}

func (d *disk) currentLevel() *level { return d.levels[len(d.levels)-1] }

// consumeEntry finds the entry that a read is for, and returns its role. kustomize goes depth first, so it has finished
// the levels inside the one that lists the entry, and they are dropped.
func (d *disk) consumeEntry(path string) role {
	key := source.Canonical(path)
	for i, l := range slices.Backward(d.levels) {
		if roles := l.unread[key]; len(roles) > 0 {
			d.levels = d.levels[:i+1]
			l.unread[key] = roles[1:]
			return roles[0]
		}
	}
	return asOther
}

// enter starts a level, and returns the kustomization that kustomize is to see. file is empty for a generated one.
func (d *disk) enter(file string, data []byte) ([]byte, error) {
	text, err := d.rewriteKustomization(file, data)
	if err != nil {
		return nil, err
	}
	return text, d.guardGlobals(text)
}

func (d *disk) rewriteKustomization(file string, data []byte) ([]byte, error) {
	folder := d.entering
	d.entering = ""
	entered := d.newLevel(folder, file)
	k, text, err := parse(file, data)
	d.secrets.read(text, asOther)
	if k == nil && err == nil && d.MayBeEmpty && len(d.levels) == 1 && isEmpty(text) {
		k = &types.Kustomization{}
	}
	if k == nil {
		return text, d.report(err)
	}
	d.output.Notes = append(d.output.Notes, deprecations(file, data)...)
	before := entryCount(k)
	edited := len(d.levels) == 1 && d.Edit != nil
	if edited {
		d.Edit(k)
	}
	for _, e := range entriesOf(k) {
		if err := cmp.Or(checkInline(file, e.text), d.checkContained(folder, file, e)); err != nil {
			return nil, d.report(err)
		}
	}
	localized, err := d.localize(k, folder, file)
	if err != nil {
		return nil, d.report(err)
	}
	d.noteSecrets(k, folder)
	d.dataFiles = append(d.dataFiles, dataFilesOf(k, folder)...)
	if entered.role != asPluginConfig {
		d.removeOwnTransformers(k, folder, file)
	}
	entered.namespace = cmp.Or(k.Namespace, entered.namespace)
	d.leaveOutOutput(k, entered)
	charts := d.takeCharts(k, data)
	changed := edited || localized || entryCount(k) != before || len(charts) > 0
	entered.expect(entriesOf(k))
	if err := d.inflate(k, charts); err != nil {
		return nil, d.report(err)
	}
	if !changed {
		return text, nil
	}
	// kustomize refuses an empty kustomization, which the changes may have left.
	k.MetaData = cmp.Or(k.MetaData, &types.ObjectMeta{Name: Kind})
	return sigsyaml.Marshal(k)
}

// expect puts entries before those that are still unread.
func (l *level) expect(entries []entry) {
	for _, e := range slices.Backward(entries) {
		if !strings.Contains(e.text, "\n") {
			key := source.Canonical(source.Resolve(l.folder, e.text))
			l.unread[key] = slices.Insert(l.unread[key], 0, e.role)
		}
	}
}

func entryCount(k *types.Kustomization) int { return len(k.Resources) + len(k.Transformers) }

func (d *disk) newLevel(folder, file string) *level {
	entered := &level{folder: folder, step: d.Parent, role: asResource, unread: map[string][]role{}}
	if d.forPlugin {
		entered.role = asPluginConfig
	}
	as := d.consumeEntry(folder)
	if len(d.levels) > 0 {
		outer := d.currentLevel()
		entered.step = outer.step
		entered.namespace = outer.namespace
		if as == asPluginConfig || outer.role == asPluginConfig {
			entered.role = asPluginConfig
		}
	}
	if file != "" {
		entered.step = &kube.Step{
			Kind:     Kind,
			Position: finding.Position{File: file},
			Files:    []string{file},
			Parent:   entered.step,
		}
	}
	d.levels = append(d.levels, entered)
	return entered
}

// leaveOutOutput lets a first run work before its output exists. An expansion never needs the earlier VPAs.
func (d *disk) leaveOutOutput(k *types.Kustomization, l *level) {
	k.Resources = slices.DeleteFunc(k.Resources, func(text string) bool {
		path := source.Resolve(l.folder, text)
		if d.run.IsOutput(path) {
			d.output.MovesOutputTo = l.namespace
			d.output.ListsOutputAt = l.step.Position
			d.output.Files = append(d.output.Files, d.run.DisplayPath(path))
			return d.Parent != nil || !d.run.Has(path)
		}
		return d.run.WillCreate(path)
	})
}
