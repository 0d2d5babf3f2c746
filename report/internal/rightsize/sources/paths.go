package sources

import (
	"iter"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// Contains reports whether path is folder, or lies under it. A kustomization stands for its folder.
func Contains(folder, path string) bool { return source.Contains(scopeOf(folder), path) }

// scopeOf returns the folder of a kustomization, and any other path as it is.
func scopeOf(path string) string {
	if kustomize.IsFileName(path) {
		return filepath.Dir(path)
	}
	return path
}

func canonicalRoots(paths []string) map[string]bool {
	roots := make(map[string]bool, len(paths))
	for _, path := range paths {
		roots[source.Canonical(scopeOf(path))] = true
	}
	return roots
}

// IsWithin reports whether a file is among the paths, or under one.
// It looks up the file's folders, since a shell glob can give as many paths as there are workloads.
func (s *Set) IsWithin(file string) bool {
	for path := range selfAndParents(source.Canonical(file)) {
		if s.roots[path] {
			return true
		}
	}
	return false
}

// selfAndParents yields a path, and then each folder above it.
func selfAndParents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for next := path; yield(next) && !isRoot(next); {
			next = filepath.Dir(next)
		}
	}
}

// IsMirrored reports whether a file is in the mirror of a chart or of another repository.
func (s *Set) IsMirrored(file string) bool {
	for _, mirror := range s.loader.Mirrors {
		inMirror := func(path string) bool { return source.Contains(mirror, path) }
		if inMirror(file) && !slices.ContainsFunc(s.Paths, inMirror) {
			return true
		}
	}
	return false
}
