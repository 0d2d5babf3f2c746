package kustomize

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A disk is the file system that kustomize sees during one build.
type disk struct {
	filesys.FileSystem
	Builder
	Options
	lock   *schemaLock
	run    *source.Run
	folder string
	// forPlugin is true if what is built is the config of a transformer.
	forPlugin bool

	// levels has the kustomizations that kustomize is within, the outermost first.
	levels []*level
	// entering is the folder that kustomize has just looked up. The next file that it reads is that one's kustomization.
	entering string
	origins  origins
	// charts has the rendered ones, by the path of the file that stands for each among the resources.
	charts    map[string][]byte
	dataFiles []dataFile
	output    source.Output
	// hasRemote is true once a remote entry was met.
	hasRemote bool
	// problems fail the build. suspects may be harmless, and count only if it fails.
	problems, suspects finding.List
}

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

func newDisk(b Builder, lock *schemaLock, run *source.Run, folder string) *disk {
	return &disk{
		FileSystem: filesys.MakeFsOnDisk(),
		Builder:    b,
		lock:       lock,
		run:        run,
		folder:     folder,
		charts:     map[string][]byte{},
	}
}

func (d *disk) report(err error) error {
	d.problems = append(d.problems, finding.From(err)...)
	return err
}

// asGiven returns a path as the user would write it.
func (d *disk) asGiven(path string) string {
	if d.run.Shown(path) != path {
		return path
	}
	if relative, err := filepath.Rel(source.Canonical(d.folder), path); err == nil {
		if shown := filepath.Join(d.folder, relative); source.Canonical(shown) == source.Canonical(path) {
			return shown
		}
	}
	return path
}

// CleanedAbs is how kustomize finds every base and file.
func (d *disk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if d.charts[path] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, err := d.run.Stat(path); errors.Is(err, source.ErrEscapes) || err != nil && d.run.Has(path) {
		return "", "", d.report(d.run.Unreadable(d.asGiven(filepath.Clean(path)), err))
	}
	folder, file, err := d.FileSystem.CleanedAbs(path)
	if err == nil && file == "" {
		d.entering = string(folder)
	}
	return folder, file, err
}

// ReadFile is how kustomize reads every file that is not at a URL.
func (d *disk) ReadFile(path string) ([]byte, error) {
	if text := d.charts[path]; text != nil {
		return text, nil
	}
	if d.Generated != nil && len(d.levels) == 0 {
		text, err := sigsyaml.Marshal(d.Generated)
		if err != nil {
			return nil, err
		}
		return d.enter("", text)
	}
	// kustomize tries each name of a kustomization, and each base as a file.
	if !d.run.Has(path) || d.run.IsDir(path) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	file := d.run.Shown(d.asGiven(path))
	data, err := d.run.ReadFile(d.asGiven(path))
	if err != nil {
		return nil, d.report(err)
	}
	d.output.Files = append(d.output.Files, file)
	if d.entering != "" {
		return d.enter(file, data)
	}
	as := d.take(path)
	current := d.levels[len(d.levels)-1]
	current.step.Files = append(current.step.Files, file)
	if as == asResource {
		as = current.role
	}
	return d.prepare(file, data, as)
}

// take finds the entry that a read is for. kustomize goes depth first, so it has then left the levels within that entry's.
func (d *disk) take(path string) role {
	key := source.Canonical(path)
	for i, l := range slices.Backward(d.levels) {
		if roles := l.unread[key]; len(roles) > 0 {
			d.levels, l.unread[key] = d.levels[:i+1], roles[1:]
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
	if k == nil {
		return text, d.report(err)
	}
	before := sizeOf(k)
	edited := len(d.levels) == 1 && d.Edit != nil
	if edited {
		d.Edit(k)
	}
	localized := d.localize(k, folder)
	for _, e := range entriesOf(k) {
		if err := cmp.Or(checkInline(file, e.text), d.checkRemote(file, e)); err != nil {
			return nil, d.report(err)
		}
	}
	d.keepSecrets(k)
	d.dataFiles = append(d.dataFiles, dataFilesOf(k, folder)...)
	if entered.role != asPluginConfig {
		d.takeOverTransformers(k, folder, file)
	}
	entered.namespace = cmp.Or(k.Namespace, entered.namespace)
	d.leaveOutOutput(k, entered)
	changed := edited || localized || sizeOf(k) != before || len(k.HelmCharts) > 0 && d.Inflate != nil
	entered.expect(entriesOf(k))
	if err := d.inflate(k, folder, data); err != nil {
		return nil, d.report(err)
	}
	// In an expansion this also spares the user kustomize's own notes on deprecated fields.
	if !changed && d.Parent == nil {
		return text, nil
	}
	// kustomize refuses a kustomization that says nothing.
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

func sizeOf(k *types.Kustomization) int { return len(k.Resources) + len(k.Transformers) }

func (d *disk) newLevel(folder, file string) *level {
	entered := &level{folder: folder, step: d.Parent, role: asResource, unread: map[string][]role{}}
	if d.forPlugin {
		entered.role = asPluginConfig
	}
	as := d.take(folder)
	if len(d.levels) > 0 {
		outer := d.levels[len(d.levels)-1]
		entered.step, entered.namespace = outer.step, outer.namespace
		if as == asPluginConfig || outer.role == asPluginConfig {
			entered.role = asPluginConfig
		}
	}
	if file != "" {
		entered.step = &kube.Step{Kind: Kind, Position: finding.Position{File: file}, Files: []string{file}, Parent: entered.step}
	}
	d.levels = append(d.levels, entered)
	return entered
}

// leaveOutOutput lets a first run work before its output exists. An expansion never needs the earlier VPAs.
func (d *disk) leaveOutOutput(k *types.Kustomization, l *level) {
	k.Resources = slices.DeleteFunc(k.Resources, func(text string) bool {
		path := source.Resolve(l.folder, text)
		if d.run.IsOutput(path) {
			d.output.MovesOutputTo, d.output.ListsOutputAt = l.namespace, l.step.Position
			d.output.Files = append(d.output.Files, d.run.Shown(path))
			return d.Parent != nil || !d.run.Has(path)
		}
		return d.run.WillCreate(path)
	})
}

// keepSecrets keeps the literals of secretGenerator out of kustomize's errors.
func (d *disk) keepSecrets(k *types.Kustomization) {
	for _, generator := range k.SecretGenerator {
		for _, literal := range generator.LiteralSources {
			d.run.KeepSecret(literal[strings.Index(literal, "=")+1:])
		}
	}
}

// prepare refuses a file that breaks a limit before kustomize, which has none, expands it.
func (d *disk) prepare(file string, data []byte, as role) ([]byte, error) {
	holdsObjects := source.HoldsObjects(file, data)
	if text, err := yaml.ToUTF8(file, data); err == nil && holdsObjects {
		data = text
	}
	switch {
	case as == asData:
		return data, nil
	case as == asPluginConfig:
		// The paths in such a config start at the kustomization that runs the plugin.
		for _, l := range slices.Backward(d.levels) {
			if l.role != asPluginConfig {
				l.expect(pluginEntries(data))
				break
			}
		}
		return data, d.report(checkEmbedded(file, data))
	case !holdsObjects, as == asOther:
		return data, d.report(checkEmbedded(file, data))
	}
	documents, err := manifest.Reader{}.Read(file, data)
	if err != nil {
		d.suspects = append(d.suspects, finding.From(err)...)
		if _, err := yaml.ParseWithinLimits(file, data); err != nil {
			return nil, d.report(err)
		}
	}
	return d.origins.mark(data, as, originsIn(d.levels[len(d.levels)-1].step, file, manifest.Objects(documents))), nil
}
