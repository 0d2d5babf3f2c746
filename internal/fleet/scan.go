package fleet

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/helmfile"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// A scan is what a checkout's files say without being built. Its paths are Canonical.
type scan struct {
	top  string
	disk *source.Disk
	// files has the YAML and JSON files outside of charts.
	files map[string]holds
	// kustomizations and charts are by folder. A chart has all its files.
	kustomizations map[string]kustomize.Outline
	charts         map[string][]string
	// listed has what a kustomization lists.
	listed map[string]bool
	within map[string]holds
	// all has every file and folder, and links those that lead to a folder.
	all, links []string
	// fileLinks has a link to each file that has one.
	fileLinks map[string]string
	// inCharts has the files beside a chart's own that hold deployers.
	inCharts map[string]holds
}

// scanCheckout passes over other checkouts, and what the config excludes. That may be nil.
func scanCheckout(top string, config *profiles.Config) *scan {
	s := &scan{
		top: top, disk: &source.Disk{}, files: map[string]holds{}, listed: map[string]bool{},
		within: map[string]holds{}, fileLinks: map[string]string{}, inCharts: map[string]holds{},
		kustomizations: map[string]kustomize.Outline{}, charts: map[string][]string{},
	}
	var manifests []string
	chart := ""
	if s.disk.Has(filepath.Join(top, helm.ChartFile)) {
		chart = top
	}
	// A folder that cannot be listed cannot be deployed from here either.
	_ = s.disk.Walk(top, func(name string, entry fs.DirEntry) bool {
		path := filepath.Join(top, name)
		if !isBelow(chart, path) {
			chart = ""
		}
		isOtherCheckout := entry.IsDir() && s.disk.Has(filepath.Join(path, ".git"))
		if isOtherCheckout || slices.Contains(source.ToolFolders, entry.Name()) || source.Excludes(config, path) {
			return false
		}
		if entry.Type() == fs.ModeSymlink {
			s.fileLinks[source.Canonical(path)] = path
		}
		s.all = append(s.all, path)
		switch {
		case helmfile.IsName(name) && !strings.HasPrefix(name, ".github/"):
			s.files[path] = holdsUnknown | holdsHelmfile
		case entry.Type() == fs.ModeSymlink && s.disk.IsDir(path):
			s.links = append(s.links, path)
		case entry.IsDir() && chart == "" && s.disk.Has(filepath.Join(path, helm.ChartFile)):
			chart = path
		case entry.IsDir():
		case kustomize.IsFileName(path):
			s.addKustomization(path)
		case chart != "":
			s.charts[chart] = append(s.charts[chart], path)
		case source.IsManifestName(path):
			manifests = append(manifests, path)
		}
		return true
	})
	found := make([]holds, len(manifests))
	parallel.Compute(len(manifests), func(i int) { found[i] = s.read(manifests[i]) })
	for i, path := range manifests {
		s.files[path] = found[i]
	}
	s.readBesideCharts()
	return s
}

func (s *scan) readBesideCharts() {
	for folder, files := range s.charts {
		for _, file := range files {
			name := filepath.ToSlash(strings.TrimPrefix(file, folder+string(filepath.Separator)))
			if source.IsManifestName(file) && !chartsOwn.MatchString(name) {
				s.inCharts[file] = s.read(file) & holdsDeployer
			}
		}
	}
}

func isBelow(folder, path string) bool {
	return folder != "" && strings.HasPrefix(path, folder+string(filepath.Separator))
}

func (s *scan) addKustomization(file string) {
	outline := kustomize.OutlineOf(s.disk, file)
	s.kustomizations[filepath.Dir(file)] = outline
	if outline.IsBroken {
		s.files[file] = holdsUnknown
	}
	for _, path := range outline.Reads {
		s.listed[path] = true
	}
}

// holdings returns what is in a file, or in all that a folder's kustomization includes.
func (s *scan) holdings(path string) holds {
	outline, isKustomization := s.kustomizations[path]
	if found, known := s.within[path]; known || !isKustomization {
		return found | s.files[path]
	}
	s.within[path] = 0
	if outline.HasCharts {
		s.within[path] = holdsWorkload
	}
	for _, included := range outline.Includes {
		s.within[path] |= s.holdings(included)
	}
	return s.within[path]
}

// overlays returns the folders of the kustomizations that no other includes.
func (s *scan) overlays() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.kustomizations)), func(folder string) bool {
		return s.listed[folder] || s.kustomizations[folder].IsComponent
	})
}

// loose returns, by folder, the files that hold something and are no kustomization's, listed or left out.
func (s *scan) loose(what holds) map[string][]string {
	byFolder := map[string][]string{}
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if s.files[file]&what != 0 && !s.listed[file] && !s.isInKustomization(filepath.Dir(file)) {
			byFolder[filepath.Dir(file)] = append(byFolder[filepath.Dir(file)], file)
		}
	}
	return byFolder
}

func (s *scan) isInKustomization(folder string) bool {
	for ; isBelow(s.top, folder); folder = filepath.Dir(folder) {
		if _, found := s.kustomizations[folder]; found {
			return true
		}
	}
	return false
}

// hasBuildsBelow reports whether a folder has more below it than deployers and their settings.
func (s *scan) hasBuildsBelow(folder string) bool {
	for file, found := range s.files {
		if found&holdsWorkload != 0 && isBelow(folder, filepath.Dir(file)) {
			return true
		}
	}
	builds := slices.AppendSeq(slices.Collect(maps.Keys(s.kustomizations)), maps.Keys(s.charts))
	return slices.ContainsFunc(builds, func(build string) bool { return isBelow(folder, build) })
}

// relative returns a Canonical path as it is from the current folder.
func relative(path string) string {
	name, _ := filepath.Rel(source.Canonical("."), path) // both are absolute
	return name
}
