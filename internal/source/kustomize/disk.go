package kustomize

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/filesys"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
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
	hasCharts bool

	// levels has the kustomizations that kustomize is within, the outermost first.
	levels []*level
	// entering is the folder that kustomize has just looked up. The next file that it reads is its kustomization.
	entering string
	origins  origins
	// inMemory has rendered charts and downloaded files, by the path that stands for each among the resources.
	inMemory  map[string][]byte
	dataFiles []dataFile
	output    source.Output
	secrets   secrets
	// bases has the top of each repository that was fetched for a remote base.
	bases []string
	// problems fail the build.
	problems finding.List
	// parseErrors are from our own parser, which is stricter than kustomize's. They count only if the build fails.
	parseErrors finding.List
}

func newDisk(b Builder, lock *schemaLock, run *source.Run, folder string) *disk {
	return &disk{
		FileSystem: filesys.MakeFsOnDisk(),
		Builder:    b,
		lock:       lock,
		run:        run,
		folder:     folder,
		inMemory:   map[string][]byte{},
	}
}

func (d *disk) report(err error) error {
	d.problems = append(d.problems, finding.From(err)...)
	return err
}

// asGiven returns a path as the user would write it.
func (d *disk) asGiven(path string) string {
	if d.run.DisplayPath(path) != path {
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
	if d.inMemory[filepath.Clean(path)] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	if _, err := d.run.Stat(path); errors.Is(err, source.ErrEscapes) || err != nil && d.run.Has(path) {
		return "", "", d.report(d.run.Unreadable(d.asGiven(filepath.Clean(path)), err))
	}
	folder, file, err := d.FileSystem.CleanedAbs(path)
	switch {
	case err == nil || !d.run.Has(path):
	case d.run.IsDir(path): // only drafts have it
		folder, file, err = filesys.ConfirmedDir(source.Canonical(path)), "", nil
	default:
		folder = filesys.ConfirmedDir(source.Canonical(filepath.Dir(path)))
		file = filepath.Base(path)
		err = nil
	}
	if err == nil && file == "" {
		d.entering = string(folder)
	}
	return folder, file, err
}

// ReadFile is how kustomize reads every file that is not at a URL.
func (d *disk) ReadFile(path string) ([]byte, error) {
	if err := context.Cause(d.run.Context()); err != nil {
		return nil, err
	}
	if text := d.inMemory[path]; text != nil {
		d.secrets.read(text, d.consumeEntry(path))
		return text, nil
	}
	if d.Generated != nil && len(d.levels) == 0 {
		text, err := sigsyaml.Marshal(d.Generated)
		if err != nil {
			return nil, err
		}
		return d.enter("", text)
	}
	if d.entering == "" && d.run.LeavesOut(path) {
		return nil, d.report(d.run.Unreadable(d.asGiven(path), source.ErrLeftOut))
	}
	// kustomize tries each name of a kustomization, and each base as a file.
	if !d.run.Has(path) || d.run.IsDir(path) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	file := d.run.DisplayPath(d.asGiven(path))
	if d.entering == "" && d.leavesCheckout(path) {
		return nil, d.report(d.run.Unreadable(d.asGiven(path), source.ErrEscapes))
	}
	data, err := d.run.ReadFile(d.asGiven(path))
	if err != nil {
		return nil, d.report(err)
	}
	d.output.Files = append(d.output.Files, file)
	if d.entering != "" {
		return d.enter(file, data)
	}
	as := d.consumeEntry(path)
	current := d.currentLevel()
	current.step.Files = append(current.step.Files, file)
	if as == asResource {
		as = current.role
	}
	return d.prepare(file, data, as)
}

// leavesCheckout reports whether a file is neither in the checkout nor below a kustomization that is being built.
func (d *disk) leavesCheckout(path string) bool {
	isAbove := func(l *level) bool { return source.Contains(l.folder, path) }
	return d.checkout != "" && !source.Contains(d.checkout, path) && !slices.ContainsFunc(d.levels, isAbove)
}

// prepare returns a file as kustomize is to see it. It refuses one that breaks a limit, since kustomize has none.
func (d *disk) prepare(file string, data []byte, as role) ([]byte, error) {
	holdsObjects := source.HoldsObjects(file, data)
	if text, err := yaml.ToUTF8(file, data); err == nil && holdsObjects {
		data = text
	}
	d.secrets.read(data, as)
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
		d.parseErrors = append(d.parseErrors, finding.From(err)...)
		if _, err := yaml.ParseWithinLimits(file, data); err != nil {
			return nil, d.report(err)
		}
	}
	originOf := originsIn(d.currentLevel().step, file, manifest.Objects(documents))
	return d.origins.mark(data, as, originOf), nil
}
