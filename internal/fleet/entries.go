package fleet

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/flux"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// An entry is a place at which a deployment may start.
type entry struct {
	load
	// name has the words that it may be called by, the most specific last.
	name []string
	// own has the Canonical files that make it up. If another build reads them all, it is only a part of that.
	own   []string
	holds holds
	// isBootstrap is true where Flux says that it starts. isChart is true for a chart of deployers.
	isBootstrap, isChart bool
	// isNamed is true for the user's paths.
	isDeclared, isNamed bool
	// isAlias is true for what may be another environment of the same files: a link to a folder, or that of a helmfile.
	isAlias bool
	// isStray is true for a file of deployers that a build may read without deploying it.
	isStray bool
	// files has what its build read, values what it gave to charts, and deployers the files of its deployers.
	files, values, deployers map[string]bool
}

func (s *scan) newEntry(path string, own []string, holds holds) *entry {
	name, _ := filepath.Rel(filepath.Dir(s.top), path) // both are absolute
	if !s.disk.IsDir(path) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	e := &entry{name: strings.Split(name, string(filepath.Separator)), own: own, holds: holds}
	e.cluster = kube.Cluster{Name: relative(path), Paths: []string{relative(path)}}
	return e
}

func (e *entry) isReadBy(other *entry) bool {
	if e.isStray {
		return e != other && other.deployers[e.own[0]]
	}
	if len(e.cluster.Values) > 0 {
		// A chart is read with all its files, so only the use of one counts.
		return e != other && other.values[source.Canonical(e.cluster.Values[0])]
	}
	isUnread := func(file string) bool { return !other.files[file] }
	return e != other && len(e.own) > 0 && !slices.ContainsFunc(e.own, isUnread)
}

// kustomizationEntries returns the overlays that hold something, or all.
func (s *scan) kustomizationEntries(what holds) (entries []*entry) {
	for _, folder := range s.overlays() {
		if what == 0 || s.holdings(folder)&what != 0 {
			entries = append(entries, s.newEntry(folder, []string{kustomize.FileIn(s.disk, folder)},
				s.holdings(folder)))
		}
	}
	return entries
}

// folderEntries returns the folders with plain files that hold something. Where a folder has much else, as a
// checkout's top does, the entry has only those files.
func (s *scan) folderEntries(what holds) (entries []*entry) {
	loose := s.loose(what)
	for _, folder := range slices.Sorted(maps.Keys(loose)) {
		e := s.newEntry(folder, loose[folder], 0)
		for _, file := range e.own {
			e.holds |= s.files[file]
		}
		if folder == s.top || e.holds&holdsFlux == 0 && s.hasBuildsBelow(folder) {
			e.withOwnFiles()
		}
		entries = append(entries, e)
	}
	return entries
}

func (e *entry) withOwnFiles() *entry {
	e.cluster.Paths = nil
	for _, file := range e.own {
		e.cluster.Paths = append(e.cluster.Paths, relative(file))
	}
	return e
}

// deployerEntries returns where Flux or Argo CD may start. It builds Flux's without following them, to ask each
// where it starts.
func (f *Fleet) deployerEntries(ctx context.Context, s *scan) ([]*entry, error) {
	entries := slices.Concat(s.kustomizationEntries(holdsDeployer), s.folderEntries(holdsDeployer), s.chartEntries())
	fluxEntries := slices.Concat(s.kustomizationEntries(holdsFlux|holdsInstance),
		s.folderEntries(holdsFlux|holdsInstance))
	shallow := *f
	shallow.Options.Expand = new(false)
	if err := shallow.buildEntries(ctx, fluxEntries); err != nil {
		return nil, err
	}
	starts := map[string]bool{}
	for _, e := range fluxEntries {
		for _, item := range e.input.Items() {
			if path := flux.Entry(s.top, item); path != "" && s.disk.IsDir(filepath.Join(s.top, path)) {
				starts[source.Canonical(filepath.Join(s.top, path))] = true
			}
		}
	}
	// Flux's bootstrap leaves its own objects in this folder, also where Git has no more than their names.
	for _, folder := range s.overlays() {
		if filepath.Base(folder) == "flux-system" && s.disk.Has(filepath.Join(folder, "gotk-sync.yaml")) {
			starts[filepath.Dir(folder)] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(starts)) {
		start := s.newEntry(folder, nil, holdsFlux)
		start.isBootstrap = true
		entries = slices.DeleteFunc(entries, func(e *entry) bool {
			isPart := len(e.own) > 0 && !e.isBootstrap && isBelow(folder, e.own[0]) && e.holds&holdsFlux != 0
			if isPart {
				start.own = append(start.own, e.own...)
			}
			return isPart
		})
		entries = append(entries, start)
	}
	return entries, nil
}

func (f *Fleet) buildEntries(ctx context.Context, entries []*entry) error {
	var loads []*load
	for _, e := range entries {
		loads = append(loads, &e.load)
	}
	if err := f.run(ctx, loads, nil); err != nil {
		return err
	}
	for _, e := range entries {
		e.noteFiles()
	}
	return nil
}

func (e *entry) noteFiles() {
	e.files, e.values, e.deployers = e.input.Files(), map[string]bool{}, map[string]bool{}
	canonical := source.CachedCanonical()
	for _, o := range e.input.Objects() {
		if o.Deploys != nil {
			e.deployers[canonical(o.Written().Position.File)] = true
		}
	}
	for _, build := range e.input.Builds {
		for _, release := range build.Releases {
			for _, layer := range release.Layers {
				if layer.File != "" {
					e.values[source.Canonical(layer.File)] = true
				}
			}
		}
	}
}

// roots builds entries, and returns those that are no part of another. It does not build what the known ones,
// or a bootstrap, have read.
func (f *Fleet) roots(ctx context.Context, known, entries []*entry) ([]*entry, error) {
	var built []*entry
	for _, bootstraps := range []bool{true, false} {
		wave := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
			return e.isBootstrap != bootstraps || slices.ContainsFunc(known, e.isReadBy) ||
				slices.ContainsFunc(built, e.isReadBy)
		})
		if err := f.buildEntries(ctx, wave); err != nil {
			return nil, err
		}
		built = append(built, wave...)
	}
	var roots []*entry
	for i, e := range built {
		// Of two that read each other, the first stays.
		if !slices.ContainsFunc(built[:i], e.isReadBy) &&
			!slices.ContainsFunc(built[i:], func(other *entry) bool {
				return e.isReadBy(other) && !other.isReadBy(e)
			}) {
			roots = append(roots, e)
		}
	}
	return roots, nil
}

// otherEntries returns the overlays and folders that may be deployed by hand.
func (s *scan) otherEntries() []*entry {
	entries := s.kustomizationEntries(0)
	for _, e := range s.folderEntries(holdsWorkload | holdsRelease | holdsScaler) {
		entries = append(entries, e.withOwnFiles())
	}
	return entries
}

// strayEntries returns the deployers that lie in a kustomization or a chart and are no part of it. Such a one is often
// applied by hand.
func (s *scan) strayEntries() (entries []*entry) {
	strays := maps.Clone(s.inCharts)
	for file, found := range s.files {
		if !s.listed[file] && s.isInKustomization(filepath.Dir(file)) {
			strays[file] = found
		}
	}
	for _, file := range slices.Sorted(maps.Keys(strays)) {
		if strays[file]&holdsDeployer != 0 {
			e := s.newEntry(file, []string{file}, strays[file])
			e.isStray, entries = true, append(entries, e)
		}
	}
	return entries
}
