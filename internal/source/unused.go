package source

import (
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
)

// warnOfUnusedBuilds warns of what could have been built below the built folders, but that no build used.
func (l *load) warnOfUnusedBuilds() {
	for _, folder := range l.builtFolders {
		l.skippedBuilds = slices.AppendSeq(l.skippedBuilds, l.buildsBelow(folder))
	}
	if len(l.skippedBuilds) == 0 {
		return
	}
	used := l.Files()
	unused := map[string][]string{}
	for _, build := range l.skippedBuilds {
		if key := Canonical(build.File); !used[key] && !build.Part && !Excludes(l.config, build.File) {
			used[key] = true
			unused[build.Kind] = append(unused[build.Kind], build.File)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(unused)) {
		files := unused[kind]
		l.ofPaths = append(l.ofPaths, checks.UnseenWorkloads.Finding(finding.Position{File: files[0]},
			"name its folder as a PATH, or use it in what is built",
			"%s passed by, as nothing that was built uses it", checks.ThisAndMore(kind, len(files))))
	}
}

// buildsBelow yields what builders would build in the subfolders of top. It asks about a link, but does not descend
// into it, since it may lead anywhere.
func (l *load) buildsBelow(top string) iter.Seq[*Build] {
	return func(yield func(*Build) bool) {
		for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
			entries, _ := l.run.ReadDir(queue[0]) // what cannot be listed was no part of the build
			for _, entry := range entries {
				if !entry.IsDir() && entry.Type()&fs.ModeSymlink == 0 || strings.HasPrefix(entry.Name(), ".") {
					continue
				}
				folder := filepath.Join(queue[0], entry.Name())
				build := l.plan(&Request{Folder: folder})
				if build != nil && !yield(build) {
					return
				}
				if entry.IsDir() && (build == nil || !build.CoversSubfolders) {
					queue = append(queue, folder)
				}
			}
		}
	}
}
