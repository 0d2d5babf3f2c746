// Package change drafts edits of files, for a build to try, and then shows or saves them.
package change

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// Files has each file as it was when it was first read. Any path that leads to one means the same.
type Files struct {
	// Canonical is source.Canonical with a cache.
	Canonical func(path string) string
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
func NewFiles() *Files { return &Files{source.CachedCanonical(), map[string]*file{}} }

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
	// Span, if set, stands for both.
	Span Span
}

// A Span is a value among the bytes of a file's Text, whatever its format. Quoted is true if a new one needs quotes.
type Span struct {
	Start, End int
	Quoted     bool
}

// Below returns the address of what is further along the path.
func (a Address) Below(more ...string) Address {
	a.Path = slices.Concat(a.Path, more)
	return a
}

// Setting is a new value.
type Setting struct {
	Address
	Value *yaml.Node
}

// Find returns the place of a value at a path, or why it cannot be set.
func (f *Files) Find(at Address) (yamledit.Slot, error) { return f.file(at.File).find(at) }

func (f *file) find(at Address) (yamledit.Slot, error) {
	switch {
	case f.err != nil:
		return yamledit.Slot{}, f.err
	case f.data == nil && (&source.Disk{}).Has(at.File):
		return yamledit.Slot{}, fmt.Errorf("%s is not a regular file", at.File)
	case at.Object.Kind == "":
		return f.editor.FindIn(at.Line, at.Path...)
	default:
		return f.editor.Find(at.Object, at.Line, at.Path...)
	}
}

// PathOf returns the address of a span as a path, which is nil if the file is no YAML or has no scalar there.
func (f *Files) PathOf(at Address) Address {
	found := Address{Position: at.Position}
	if opened := f.file(at.File); opened.err == nil {
		found.Line, found.Path = opened.editor.PathTo(at.Span.Start)
	}
	return found
}

// Draft returns the files with some settings made, and why it has left any alone, by its Canonical path.
// Of two settings for one address, the later wins, and a path wins over a span.
func (f *Files) Draft(settings []Setting) (set Set, failures map[string]error) {
	set, failures = Set{f, source.Drafts{}}, map[string]error{}
	byFile := map[*file][]Setting{}
	for _, setting := range settings {
		byFile[f.file(setting.File)] = append(byFile[f.file(setting.File)], setting)
	}
	files := slices.Collect(maps.Keys(byFile))
	texts, errs := make([][]byte, len(files)), make([]error, len(files))
	parallel.Compute(len(files), func(i int) { texts[i], errs[i] = files[i].with(byFile[files[i]]) })
	for i, opened := range files {
		if errs[i] != nil {
			failures[f.Canonical(opened.path)] = fmt.Errorf("%s cannot be edited: %w", opened.path, errs[i])
		} else {
			set.Put(opened.path, texts[i])
		}
	}
	return set, failures
}

// with fills the spans first. That moves no line, so the paths still lead where they did.
func (f *file) with(settings []Setting) (_ []byte, err error) {
	if f.err != nil {
		return nil, f.err
	}
	values := map[Span]*yaml.Node{}
	settings = slices.DeleteFunc(settings, func(s Setting) bool {
		values[s.Span] = s.Value
		return s.Span != Span{}
	})
	delete(values, Span{})
	if len(values) > 0 {
		text := fill(f.editor.Text(), values)
		f = new(*f)
		if f.editor, err = yamledit.Open(f.path, text); err != nil || len(settings) == 0 {
			return text, err
		}
	}
	defer f.editor.Reset()
	for _, setting := range settings {
		slot, err := f.find(setting.Address)
		if err != nil {
			return nil, err
		}
		slot.SetScalar(setting.Value)
	}
	return f.editor.Edited()
}

func fill(text []byte, values map[Span]*yaml.Node) (filled []byte) {
	end := 0
	for _, span := range slices.SortedFunc(maps.Keys(values), func(a, b Span) int { return a.Start - b.Start }) {
		value := values[span].Value
		if span.Quoted && values[span].Tag != yaml.TagInteger {
			value = strconv.Quote(value)
		}
		filled, end = append(append(filled, text[end:span.Start]...), value...), span.End
	}
	return append(filled, text[end:]...)
}
