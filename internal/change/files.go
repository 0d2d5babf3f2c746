// Package change drafts edits of files, for a build to try, and then shows or saves them.
package change

import (
	"fmt"
	"os"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// Files has each file as it was when it was first read. Any path that leads to one means the same.
type Files struct {
	canonical map[string]string
	open      map[string]*file
}

type file struct {
	path string
	// data is nil if the file does not exist.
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

func (f *Files) file(path string) *file {
	if opened := f.open[f.Canonical(path)]; opened != nil {
		return opened
	}
	opened := &file{path: path}
	f.open[f.Canonical(path)] = opened
	if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		opened.data, opened.err = (&source.Disk{}).ReadFile(path)
		opened.data = append([]byte{}, opened.data...)
	}
	if opened.err == nil {
		opened.editor, opened.err = yamledit.Open(path, opened.data)
	}
	return opened
}

// Text returns a file in UTF-8. It is empty for one that does not exist, and for a device such as /dev/stdout.
func (f *Files) Text(path string) ([]byte, error) {
	opened := f.file(path)
	if opened.err != nil {
		return nil, opened.err
	}
	return opened.editor.Text(), nil
}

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

// Find returns the place of a value, or why it cannot be set.
func (f *Files) Find(at Address) (yamledit.Slot, error) {
	switch opened := f.file(at.File); {
	case opened.err != nil:
		return yamledit.Slot{}, opened.err
	case opened.data == nil:
		return yamledit.Slot{}, fmt.Errorf("%s is not a regular file", at.File)
	case at.Object.Kind == "":
		return opened.editor.FindIn(at.Line, at.Path...)
	default:
		return opened.editor.Find(at.Object, at.Line, at.Path...)
	}
}

// Draft returns the files with some settings made. Of two for one address, the later wins.
func (f *Files) Draft(settings []Setting) (Set, error) {
	set, edited := Set{f, source.Drafts{}}, map[*file]bool{}
	for _, setting := range settings {
		slot, err := f.Find(setting.Address)
		if err != nil {
			return set, finding.Errorf(setting.Position, "%v", err).WithFix("edit it by hand; nothing was written")
		}
		slot.Set(setting.Value)
		edited[f.file(setting.File)] = true
	}
	for opened := range edited {
		text, err := opened.editor.Edited()
		if opened.editor.Reset(); err != nil {
			return set, finding.Errorf(finding.Position{File: opened.path}, "%v", err).
				WithFix("reformat it, or use --patch; nothing was written")
		}
		set.Put(opened.path, text)
	}
	return set, nil
}
