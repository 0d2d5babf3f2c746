// Package edit sets values in files, first as drafts in memory, and then on disk.
package edit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// Address locates a value in a file. The value need not exist yet.
type Address struct {
	finding.Position
	// Object is the object that starts at the line. Without it, the path starts at the top of the line's document.
	Object finding.Ref
	Path   []string
}

// Below returns the address of what is further along the path.
func (a Address) Below(more ...string) Address {
	a.Path = slices.Concat(a.Path, more)
	return a
}

// Setting is a new value.
type Setting struct {
	Address
	Value string
}

// Files keeps one editor for each file, whatever path leads to it.
type Files struct {
	canonical map[string]string
	open      map[string]*file
}

type file struct {
	path   string
	data   []byte
	editor *yamledit.File
	// err says why it cannot be edited.
	err error
}

// NewFiles returns a Files with no file open.
func NewFiles() *Files { return &Files{map[string]string{}, map[string]*file{}} }

// Canonical is source.Canonical with a cache.
func (f *Files) Canonical(path string) string {
	if f.canonical[path] == "" {
		f.canonical[path] = source.Canonical(path)
	}
	return f.canonical[path]
}

// ErrReadOnly is the error for a file that may not be written.
var ErrReadOnly = errors.New("is read-only")

func (f *Files) file(path string) *file {
	opened := f.open[f.Canonical(path)]
	if opened != nil {
		return opened
	}
	opened = &file{path: path}
	f.open[f.Canonical(path)] = opened
	opened.data, opened.err = (&source.Disk{}).ReadFile(path)
	switch {
	case opened.err != nil:
		opened.err = fmt.Errorf("%s is not a regular file", path)
	case atomicfile.IsReadOnly(path):
		opened.err = fmt.Errorf("%s %w", path, ErrReadOnly)
	default:
		opened.editor, opened.err = yamledit.Open(path, opened.data)
	}
	return opened
}

func (f *Files) find(at Address) (yamledit.Slot, error) {
	switch opened := f.file(at.File); {
	case opened.err != nil:
		return yamledit.Slot{}, opened.err
	case at.Object.Kind == "":
		return opened.editor.FindIn(at.Line, at.Path...)
	default:
		return opened.editor.Find(at.Object, at.Line, at.Path...)
	}
}

// Check returns the line at which an address can take a quantity, or why it cannot.
func (f *Files) Check(at Address) (line int, _ error) {
	slot, err := f.find(at)
	if err != nil {
		return 0, err
	}
	if _, err := quantity.Parse(slot.Value()); err != nil && slot.Value() != "" {
		return 0, fmt.Errorf("%s:%d has a placeholder for it", at.File, slot.Line())
	}
	return slot.Line(), nil
}

// Draft returns the files with the settings made, in the order of their paths.
// Of two settings for one address, the later wins.
func (f *Files) Draft(settings []Setting) (drafts []Draft, _ error) {
	edited := map[*file]bool{}
	for _, setting := range settings {
		opened := f.file(setting.File)
		if !edited[opened] && opened.err == nil {
			edited[opened] = true
			opened.editor.Reset()
		}
		slot, err := f.find(setting.Address)
		if err != nil {
			return nil, finding.Errorf(setting.Position, "%v", err).WithFix("edit it by hand; nothing was written")
		}
		slot.Set(setting.Value)
	}
	byPath := func(a, b *file) int { return strings.Compare(a.path, b.path) }
	for _, opened := range slices.SortedFunc(maps.Keys(edited), byPath) {
		draft, err := opened.draft()
		if err != nil {
			return nil, finding.Errorf(finding.Position{File: opened.path}, "%v", err).
				WithFix("reformat it, or use --patch; nothing was written")
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

func (f *file) draft() (Draft, error) {
	after, err := f.editor.Edited()
	if err != nil {
		return Draft{}, err
	}
	raw, err := f.editor.Encode(after)
	return Draft{Path: f.path, Before: f.editor.Text(), After: after, rawBefore: f.data, rawAfter: raw}, err
}
