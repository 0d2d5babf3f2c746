package fleet

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/flux"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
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
	// isNamed is true for the user's paths, and follows if the user asks for what their deployers make.
	isDeclared, isNamed, follows bool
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

var deployerInChart = regexp.MustCompile(`kind: *["']?Application(Set)?\b|kustomize\.toolkit\.fluxcd\.io/v|repoURL:`)

// chartEntries returns each chart that may make deployers, once for each file of values that it has beside its own.
func (s *scan) chartEntries() (entries []*entry) {
	for _, folder := range slices.Sorted(maps.Keys(s.charts)) {
		var text []byte
		for _, file := range s.charts[folder] {
			if isBelow(filepath.Join(folder, "templates"), file) || file == filepath.Join(folder, "values.yaml") {
				data, _ := s.disk.ReadFile(file) // building it will say what is wrong
				text = append(append(text, '\n'), data...)
			}
		}
		if !deployerInChart.Match(text) {
			continue
		}
		chartFile, before := filepath.Join(folder, helm.ChartFile), len(entries)
		for _, file := range s.charts[folder] {
			if name := s.environmentOf(folder, file, text); name != "" {
				e := s.newEntry(folder, []string{chartFile, file}, holdsArgoCD)
				e.name, e.cluster.Values, e.isChart = append(e.name, name), []string{relative(file)}, true
				entries = append(entries, e)
			}
		}
		if len(entries) == before {
			e := s.newEntry(folder, []string{chartFile}, holdsArgoCD)
			e.isChart, entries = true, append(entries, e)
		}
	}
	return entries
}

var (
	// chartsOwn matches the files to which Helm and its test tools give a meaning.
	chartsOwn  = regexp.MustCompile(`^((templates|charts|crds|ci|tests)/.*|(Chart|values|requirements)\.yaml)$`)
	wordValues = regexp.MustCompile(`(^|[./_-])values($|[./_-])`)
)

// environmentOf returns what a file of values is named for, or "" if the chart reads none of the file's keys.
func (s *scan) environmentOf(folder, file string, chartText []byte) string {
	name := filepath.ToSlash(strings.TrimPrefix(file, folder+string(filepath.Separator)))
	if chartsOwn.MatchString(name) || !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)) {
		return ""
	}
	data, _ := s.disk.ReadFile(file)
	values, _ := helm.ParseValues(data)
	for key := range yaml.Pairs(values) {
		if bytes.Contains(chartText, []byte(".Values."+key.Value)) ||
			bytes.Contains(chartText, []byte("\n"+key.Value+":")) {
			return environmentName(name)
		}
	}
	return ""
}

func environmentName(valuesFile string) string {
	name := wordValues.ReplaceAllString(strings.TrimSuffix(valuesFile, filepath.Ext(valuesFile)), "/")
	return filepath.Base("values/" + strings.Trim(name, "/"))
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
	canonical := canonicalCache()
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
