package kustomize

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
)

// Index knows which kustomizations under a folder name which files, without building any. Its paths are Canonical.
type Index struct {
	// uses has what each kustomization names, with a base as its kustomization's file. listers is the reverse.
	uses, listers map[string][]string
	// links has, for a file, a symbolic link that leads to it.
	links map[string]string
}

// NewIndex reads the kustomizations under a folder. It skips what it cannot read.
func NewIndex(top string) *Index {
	x := &Index{uses: map[string][]string{}, listers: map[string][]string{}, links: map[string]string{}}
	disk := &source.Disk{}
	_ = filepath.WalkDir(source.Canonical(top), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case !entry.IsDir() && IsFileName(path):
			x.add(disk, path)
		case entry.Type() == fs.ModeSymlink:
			x.links[source.Canonical(path)] = path
		}
		return nil //nolint:nilerr // The rest of the folder still counts.
	})
	return x
}

func (x *Index) add(disk *source.Disk, file string) {
	k := peek(disk, file)
	named := entries(entriesOf(k))
	for _, chart := range k.HelmCharts {
		named.add(asOther, append(chart.AdditionalValuesFiles, chart.ValuesFile)...)
	}
	for _, e := range named {
		if strings.Contains(e.text, "\n") {
			continue
		}
		path := source.Resolve(filepath.Dir(file), e.text)
		if disk.IsDir(path) {
			path = FileIn(disk, path)
		}
		if path != "" {
			path = source.Canonical(path)
			x.uses[file] = append(x.uses[file], path)
			x.listers[path] = append(x.listers[path], file)
		}
	}
}

// LinkTo returns a symbolic link to a file, or "".
func (x *Index) LinkTo(file string) string { return x.links[file] }

// IsListed reports whether a kustomization names a file. Naming a base counts as naming that base's kustomization.
func (x *Index) IsListed(file string) bool { return len(x.listers[file]) > 0 }

// Users returns the kustomizations whose builds read a file, in order.
func (x *Index) Users(file string) []string { return reachable(x.listers, x.listers[file]) }

// Within returns some kustomizations and all that their builds read, in order.
func (x *Index) Within(kustomizations []string) []string { return reachable(x.uses, kustomizations) }

func reachable(edges map[string][]string, from []string) []string {
	found := map[string]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		if !found[todo[0]] {
			found[todo[0]] = true
			todo = append(todo, edges[todo[0]]...)
		}
	}
	return slices.Sorted(maps.Keys(found))
}
