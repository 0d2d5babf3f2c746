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
	var builds []source.Output
	isDeclared := map[string]bool{}
	for _, e := range c.entries {
		for _, build := range e.input.Builds {
			// The user's path only stands for the declared clusters that have it, whichever environment it ran in.
			if file := helmfile.Located(build.File); build.Kind == helmfile.Kind && e.isChosen &&
				(e.isDeclared || !isDeclared[file]) {
				builds, isDeclared[file] = append(builds, build), e.isDeclared
				isBuilt[environment{file, helmfile.EnvironmentOf(e.cluster)}] = true
			}
		}
	}
	for _, build := range builds {
		file := helmfile.Located(build.File)
		outline := helmfile.OutlineOf(c.scan.disk, file)
		if outline.IsOpen && !source.Excludes(c.fleet.Config, filepath.Join(file, "*")) {
			c.openHelmfiles = append(c.openHelmfiles, outline.Files...)
		}
		for _, name := range slices.Concat(outline.Environments, build.Environments) {
			key := environment{file, name}
			if !isBuilt[key] && !source.Excludes(c.fleet.Config, filepath.Join(key.file, name)) {
				e := c.scan.newEntry(key.file, nil, 0)
				e.cluster.Name += " in the environment " + name
				e.cluster.Environment, e.isChosen, e.isAlias = name, true, true
				isBuilt[key], entries = true, append(entries, e)
			}
		}
	}
	return entries
}

func isRelease(o *kube.Object) bool { return o.GroupKind() == kube.HelmfileReleaseKind }
