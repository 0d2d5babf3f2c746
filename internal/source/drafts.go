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

// Deletes reports whether a file is deleted.
func (d Drafts) Deletes(path string) bool {
	text, found := d[Canonical(path)]
	return found && text == nil
}

// IsDrafted reports whether a draft stands for a file.
func (d *Disk) IsDrafted(path string) bool {
	_, found := d.drafts.find(path)
	return found
}

// An overlay lays drafts over the disk. It may be nil.
type overlay struct {
	drafts Drafts
	// listings has, by folder, the entries that drafts add, and nil for those that they delete.
	listings map[string]map[string]fs.FileInfo
}

func newOverlay(drafts Drafts) *overlay {
	o := &overlay{drafts, map[string]map[string]fs.FileInfo{}}
	note := func(path string, info fs.FileInfo) {
		if o.listings[filepath.Dir(path)] == nil {
			o.listings[filepath.Dir(path)] = map[string]fs.FileInfo{}
		}
		o.listings[filepath.Dir(path)][filepath.Base(path)] = info
	}
	for path, text := range drafts {
		if text == nil {
			note(path, nil)
		}
		for mode := fs.FileMode(0); text != nil && !(&Disk{}).Has(path); mode, path = fs.ModeDir, filepath.Dir(path) {
			note(path, draftInfo{filepath.Base(path), mode})
		}
	}
	return o
}

func (o *overlay) find(path string) (text []byte, found bool) {
	if o != nil && len(o.drafts) > 0 {
		text, found = o.drafts[Canonical(path)]
	}
	return text, found
}

// entry returns what the drafts make of a path, if they add it or delete it.
func (o *overlay) entry(path string) (info fs.FileInfo, found bool) {
	if o != nil && len(o.listings) > 0 {
		path = Canonical(path)
		info, found = o.listings[filepath.Dir(path)][filepath.Base(path)]
	}
	return info, found
}

func (o *overlay) list(folder string, entries []fs.DirEntry) []fs.DirEntry {
	if o == nil || len(o.listings) == 0 {
		return entries
	}
	for name, info := range o.listings[Canonical(folder)] {
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		if info != nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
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
