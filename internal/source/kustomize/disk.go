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
	run    *source.Run
	folder string
	// within has the folders of transformers whose build this one is part of.
	within []string

	// levels has the kustomizations that kustomize is within, the outermost first.
	levels  []*level
	origins origins
	output  source.Output
	// hasRemote is true once a remote entry was met.
	hasRemote bool
	// problems fail the build. suspects may be harmless, and count only if it fails.
	problems, suspects finding.List
}

// A level is a kustomization that is being built.
type level struct {
	step *kube.Step
	// role is asPluginConfig if its objects configure transformers, and else asResource.
	role role
	// unread has the roles of the entries that kustomize has yet to read, by Canonical path.
	unread map[string][]role
}

func newDisk(b Builder, run *source.Run, folder string) *disk {
	return &disk{FileSystem: filesys.MakeFsOnDisk(), Builder: b, run: run, folder: folder}
}

func (d *disk) report(err error) error {
	d.problems = append(d.problems, finding.From(err)...)
	return err
}

// shown returns a path as the user would write it.
func (d *disk) shown(path string) string {
	if relative, err := filepath.Rel(source.Canonical(d.folder), path); err == nil {
		if shown := filepath.Join(d.folder, relative); source.Canonical(shown) == source.Canonical(path) {
			return shown
		}
	}
	return path
}

// CleanedAbs is how kustomize finds every base and file.
func (d *disk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, err := d.run.Stat(path); errors.Is(err, source.ErrEscapes) || err != nil && d.run.Has(path) {
		return "", "", d.report(source.Unreadable(d.shown(filepath.Clean(path)), err))
	}
	return d.FileSystem.CleanedAbs(path)
}

// ReadFile is how kustomize reads every file that is not at a URL.
func (d *disk) ReadFile(path string) ([]byte, error) {
	// kustomize tries each name of a kustomization, and each base as a file.
	if !d.run.Has(path) || d.run.IsDir(path) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	file := d.shown(path)
	data, err := d.run.ReadFile(file)
	if err != nil {
		return nil, d.report(err)
	}
	d.output.Files = append(d.output.Files, file)
	as, listed := d.take(path)
	if !listed && IsFileName(path) {
		return d.enter(file, data)
	}
	current := d.levels[len(d.levels)-1]
	current.step.Files = append(current.step.Files, file)
	if as == asResource {
		as = current.role
	}
	return d.prepare(file, data, as)
}

// take finds the entry that a read is for. kustomize goes depth first, so it has then left the levels within that entry's.
func (d *disk) take(path string) (as role, listed bool) {
	key := source.Canonical(path)
	for i, l := range slices.Backward(d.levels) {
		if roles := l.unread[key]; len(roles) > 0 {
			d.levels, l.unread[key] = d.levels[:i+1], roles[1:]
			return roles[0], true
		}
	}
	return asOther, false
}

// enter starts a level, and returns the kustomization that kustomize is to see.
func (d *disk) enter(file string, data []byte) ([]byte, error) {
	folder := source.Canonical(filepath.Dir(file))
	entered := &level{step: &kube.Step{Kind: Kind, Position: finding.Position{File: file}, Files: []string{file}}, role: asResource}
	as, _ := d.take(folder)
	if len(d.levels) > 0 {
		outer := d.levels[len(d.levels)-1]
		entered.step.Parent = outer.step
		if as == asPluginConfig || outer.role == asPluginConfig {
			entered.role = asPluginConfig
		}
	}
	d.levels = append(d.levels, entered)
	k, text, err := parse(file, data)
	if k == nil {
		return text, d.report(err)
	}
	for _, e := range entriesOf(k) {
		if err := cmp.Or(checkInline(file, e.text), d.checkRemote(file, e)); err != nil {
			return nil, d.report(err)
		}
	}
	changed := d.takeOverTransformers(k, file)
	entered.unread = map[string][]role{}
	for _, e := range entriesOf(k) {
		if !strings.Contains(e.text, "\n") {
			key := source.Canonical(resolve(folder, e.text))
			entered.unread[key] = append(entered.unread[key], e.role)
		}
	}
	if !changed {
		return text, nil
	}
	// kustomize refuses a kustomization that says nothing.
	k.MetaData = cmp.Or(k.MetaData, &types.ObjectMeta{Name: Kind})
	return sigsyaml.Marshal(k)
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
	case !holdsObjects, as == asOther, as == asPluginConfig:
		return data, d.report(checkEmbedded(file, data))
	}
	documents, err := manifest.Reader{}.Read(file, data)
	if err != nil {
		d.suspects = append(d.suspects, finding.From(err)...)
		if _, err := yaml.ParseWithinLimits(file, data); err != nil {
			return nil, d.report(err)
		}
	}
	return d.origins.mark(data, as, d.levels[len(d.levels)-1].step, file, manifest.Objects(documents)), nil
}
