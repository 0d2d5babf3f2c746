package fleet

import (
	"bytes"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// holds says what kinds of object are in a file, or in what a kustomization includes.
type holds int

const (
	holdsWorkload holds = 1 << iota
	holdsRelease
	holdsFlux // a Kustomization
	holdsInstance
	holdsArgoCD
	holdsClusterSecret

	holdsDeployer = holdsFlux | holdsArgoCD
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
}

// scanCheckout passes over hidden folders, and what the config excludes. That may be nil.
func scanCheckout(top string, config *profiles.Config) *scan {
	s := &scan{
		top: top, disk: &source.Disk{}, files: map[string]holds{}, listed: map[string]bool{},
		within:         map[string]holds{},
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
		switch {
		case entry.Name()[0] == '.', source.Excludes(config, path):
			return false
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
	return s
}

func isBelow(folder, path string) bool {
	return folder != "" && strings.HasPrefix(path, folder+string(filepath.Separator))
}

func (s *scan) addKustomization(file string) {
	outline := kustomize.OutlineOf(s.disk, file)
	s.kustomizations[filepath.Dir(file)] = outline
	for _, path := range outline.Reads {
		s.listed[path] = true
	}
}

// read finds nothing in other YAML, such as Ansible's, or in a template.
func (s *scan) read(file string) (found holds) {
	data, _ := s.disk.ReadFile(file)
	if !bytes.Contains(data, []byte("kind")) && !bytes.Contains(data, []byte{0}) || !source.HoldsObjects(file, data) {
		return 0
	}
	documents, _ := manifest.Reader{}.Read(file, data)
	for _, o := range manifest.Objects(documents) {
		switch kind := o.GroupKind(); {
		case kind == kube.FluxKustomizationKind:
			found |= holdsFlux
		case kind == kube.FluxInstanceKind:
			found |= holdsInstance
		case IsArgoCD(o):
			found |= holdsArgoCD
		case o.Deploys != nil:
			found |= holdsRelease
		case o.Pods != nil && kube.CustomKinds(nil).IsWorkload(kind):
			found |= holdsWorkload
		case kind == kube.SecretKind && o.Labels[source.ClusterSecretLabel] == "cluster":
			found |= holdsClusterSecret
		}
	}
	return found
}

// holdings returns what is in a file, or in all that a folder's kustomization includes.
func (s *scan) holdings(path string) holds {
	outline, isKustomization := s.kustomizations[path]
	if found, known := s.within[path]; known || !isKustomization {
		return found | s.files[path]
	}
	if s.within[path] = 0; outline.HasCharts {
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
