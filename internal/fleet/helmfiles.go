package fleet

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helmfile"
)

// addHelmfiles adds a cluster for each environment of each helmfile that no other includes. It goes by their text,
// and runs none. Environments of one name are one cluster.
func (s *scan) addHelmfiles(clusters []draftCluster) []draftCluster {
	outlines := map[string]helmfile.Outline{}
	for file, found := range s.files {
		if found&holdsHelmfile == 0 || helmfile.At(s.disk, file, false) == "" {
			continue
		}
		if folder := filepath.Dir(file); filepath.Base(folder) == "helmfile.d" {
			file = folder
		}
		outlines[file] = helmfile.OutlineOf(s.disk, file)
	}
	for _, file := range slices.Sorted(maps.Keys(outlines)) {
		isIncluded := false
		for other, outline := range outlines {
			isIncluded = isIncluded || other != file && slices.Contains(outline.Files, file)
		}
		for _, name := range environmentsOf(outlines[file]) {
			i := slices.IndexFunc(clusters, func(c draftCluster) bool { return c.Environment == name })
			switch {
			case isIncluded:
			case i >= 0:
				clusters[i].Paths = append(clusters[i].Paths, relative(file))
			default:
				cluster := kube.Cluster{Paths: []string{relative(file)}, Environment: name}
				clusters = append(clusters, draftCluster{Cluster: cluster, words: []string{helmfile.Kind, name}})
			}
		}
	}
	return clusters
}

// environmentsOf leaves out default beside others, where it mostly holds only what they share.
func environmentsOf(outline helmfile.Outline) []string {
	names := slices.DeleteFunc(slices.Clone(outline.Environments), func(name string) bool { return name == "default" })
	if len(names) == 0 {
		return []string{"default"}
	}
	return names
}

// environmentEntries returns the other environments of the helmfiles that were run, which share their files.
// One is excluded as if it were a file below its helmfile.
func (c *Checkout) environmentEntries() (entries []*entry) {
	type environment struct{ file, name string }
	isBuilt := map[environment]bool{}
	var files []string
	for _, e := range c.entries {
		for _, build := range e.input.Builds {
			if build.Kind == helmfile.Kind && e.isChosen {
				files = append(files, build.File)
				isBuilt[environment{source.Canonical(build.File), helmfile.EnvironmentOf(e.cluster)}] = true
			}
		}
	}
	for _, file := range files {
		for _, name := range helmfile.OutlineOf(c.scan.disk, file).Environments {
			key := environment{source.Canonical(file), name}
			if !isBuilt[key] && !source.Excludes(c.fleet.Config, filepath.Join(key.file, name)) {
				e := c.scan.newEntry(key.file, nil, 0)
				e.cluster.Name += " in the environment " + name
				e.cluster.Environment, e.isChosen = name, true
				isBuilt[key], entries = true, append(entries, e)
			}
		}
	}
	return entries
}
