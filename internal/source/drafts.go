package source

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Drafts has texts that builders are shown instead of the files at those Canonical paths, which need not exist.
// A nil text stands for a file that is deleted.
type Drafts map[string][]byte

func (d Drafts) find(path string) (text []byte, found bool) {
	if len(d) > 0 {
		text, found = d[Canonical(path)]
	}
	return text, found
}

// stat lays the drafts over what the disk says of a path.
func (d Drafts) stat(path string, info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch text, found := d.find(path); {
	case found && text == nil:
		return nil, fs.ErrNotExist
	case found:
		return draftInfo{name: filepath.Base(path)}, nil
	case err != nil && len(d.list(path, nil)) > 0:
		return draftInfo{filepath.Base(path), fs.ModeDir}, nil
	}
	return info, err
}

// list lays the drafts over a folder's entries.
func (d Drafts) list(folder string, entries []fs.DirEntry) []fs.DirEntry {
	if len(d) == 0 {
		return entries
	}
	prefix := Canonical(folder) + string(filepath.Separator)
	for path, text := range d {
		rest, isBelow := strings.CutPrefix(path, prefix)
		if !isBelow {
			continue
		}
		name, _, isFolder := strings.Cut(rest, string(filepath.Separator))
		i, exists := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int {
			return strings.Compare(e.Name(), name)
		})
		switch {
		case text == nil && exists && !isFolder:
			entries = slices.Delete(entries, i, i+1)
		case text != nil && !exists && isFolder:
			entries = slices.Insert(entries, i, fs.FileInfoToDirEntry(draftInfo{name, fs.ModeDir}))
		case text != nil && !exists:
			entries = slices.Insert(entries, i, fs.FileInfoToDirEntry(draftInfo{name: name}))
		}
	}
	return entries
}

type draftInfo struct {
	name string
	mode fs.FileMode
}

func (i draftInfo) Name() string      { return i.name }
func (i draftInfo) Mode() fs.FileMode { return i.mode }
func (i draftInfo) IsDir() bool       { return i.mode.IsDir() }
func (draftInfo) Size() int64         { return 0 }
func (draftInfo) ModTime() time.Time  { return time.Time{} }
func (draftInfo) Sys() any            { return nil }
