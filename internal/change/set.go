package change

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// A Set is the drafts of some files.
type Set struct {
	files *Files
	// Drafts has those that differ from their files, in UTF-8.
	Drafts source.Drafts
}

// NewSet returns a set with no drafts.
func NewSet() Set { return Set{NewFiles(), source.Drafts{}} }

// Text returns a file's draft, or else the file.
func (s Set) Text(path string) ([]byte, error) {
	if text, found := s.Drafts[s.files.Canonical(path)]; found {
		return text, nil
	}
	return s.files.Text(path)
}

// Put gives a file a new text, and creates it if need be. With nil it is deleted.
func (s Set) Put(path string, text []byte) {
	s.Drafts[s.files.Canonical(path)] = text
	if old, err := s.files.Text(path); err == nil && text != nil && bytes.Equal(old, text) {
		delete(s.Drafts, s.files.Canonical(path))
	}
}

// Append adds entries to the list at a path of keys, from the top of a document. The line is one of the file as it
// was, since no draft adds a document.
func (s Set) Append(at Address, entries ...*yaml.Node) error {
	old, err := s.files.Text(at.File)
	if err != nil {
		return err
	}
	text, _ := s.Text(at.File)
	line, chunks := 1, yaml.Split(text)
	for i, chunk := range yaml.Split(old) {
		if chunk.Line <= at.Line {
			line = chunks[i].Line
		}
	}
	if text, err = yamledit.Append(text, line, yaml.Sequence(entries...), at.Path...); err == nil {
		s.Put(at.File, text)
	}
	return err
}

// Paths returns the files that change, as they were first named.
func (s Set) Paths() []string {
	paths := []string{}
	for path := range s.Drafts {
		paths = append(paths, s.files.open[path].path)
	}
	slices.Sort(paths)
	return paths
}

// Deletes reports whether a file is to be deleted.
func (s Set) Deletes(path string) bool { return s.Drafts.Deletes(path) }

// Diff returns the drafts as a unified diff, which patch -p0 applies.
func (s Set) Diff(painter terminal.Painter, secrets *secret.Set) string {
	var out strings.Builder
	for _, path := range s.Paths() {
		before, _ := s.files.Text(path) // it was read for its draft
		out.WriteString(painter.Diff(path, path, string(before), string(s.Drafts[s.files.Canonical(path)]), secrets))
	}
	return out.String()
}

// Save replaces each file atomically, and none if one is read-only or has changed since it was read. New files and
// those that are named go first, and deletions last, so that a run which is cut short loses nothing.
func (s Set) Save(ctx context.Context, first ...string) error {
	paths := s.Paths()
	for _, path := range paths {
		if err := s.files.file(path).check(); err != nil {
			return finding.Errorf(finding.Position{File: path}, "%v", err).WithFix("nothing was written")
		}
	}
	rank := func(path string) int {
		isFirst := slices.ContainsFunc(first, func(other string) bool {
			return s.files.file(other) == s.files.file(path)
		})
		return slices.Index([]bool{isFirst || s.files.file(path).data == nil, !s.Deletes(path), true}, true)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	for i, path := range paths {
		opened := s.files.file(path)
		err := cmp.Or(context.Cause(ctx), opened.check())
		if err == nil {
			err = opened.save(s.Drafts[s.files.Canonical(path)])
		}
		if err != nil {
			return fmt.Errorf("%w; %d of %d files were written, and another run does the rest", err, i, len(paths))
		}
	}
	return nil
}

func (f *file) check() error {
	if info, err := os.Stat(f.path); f.err != nil || err == nil && !info.Mode().IsRegular() {
		return f.err
	}
	if atomicfile.IsReadOnly(f.path) {
		return errors.New("this file is read-only")
	}
	if present, err := os.ReadFile(f.path); (err == nil) != (f.data != nil) || !bytes.Equal(present, f.data) {
		return fmt.Errorf("%s changed during this run, so run it again", f.path)
	}
	return nil
}

func (f *file) save(text []byte) error {
	if text == nil {
		return os.Remove(f.path)
	}
	data, err := f.editor.Encode(text)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path, data, atomicfile.Shared)
}

// Create writes a file that must not exist.
func Create(ctx context.Context, path string, text []byte) error {
	set := NewSet()
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("cannot write %s: %w", path, fs.ErrExist)
	}
	set.Put(path, text)
	return set.Save(ctx)
}
