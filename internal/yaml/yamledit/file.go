// Package yamledit sets values in a YAML or JSON file and leaves every other byte
// alone. It splices text at the parser's positions, since encoding a tree again
// would lose the author's layout, and then checks the result by parsing it.
package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"golang.org/x/text/encoding/unicode"

	"github.com/vpagen/vpagen/internal/yaml"
)

// File is a file with the edits made so far.
type File struct {
	original  []byte
	text      []byte
	chunks    []yaml.Chunk
	documents map[int]*document
}

// Open takes a file's bytes, in UTF-8 or UTF-16.
func Open(name string, data []byte) (*File, error) {
	text, err := yaml.ToUTF8(name, data)
	if err != nil {
		return nil, err
	}
	chunks := yaml.Split(text)
	if len(chunks) == 0 {
		chunks = []yaml.Chunk{{Line: 1}}
	}
	return &File{original: data, text: text, chunks: chunks, documents: map[int]*document{}}, nil
}

// Text returns the file as it was opened, in UTF-8.
func (f *File) Text() []byte { return f.text }

// Reset drops the edits. Slots that were found before it become invalid.
func (f *File) Reset() { clear(f.documents) }

func (f *File) documentAt(line int) (*document, error) {
	i := sort.Search(len(f.chunks), func(i int) bool { return f.chunks[i].Line > line }) - 1
	if i < 0 {
		return nil, errors.New("its place in the file is unknown")
	}
	if f.documents[i] == nil {
		d, err := parseDocument(f.chunks[i])
		if err != nil {
			return nil, err
		}
		f.documents[i] = d
	}
	return f.documents[i], nil
}

// A splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

// Edited returns the text with all edits, in UTF-8.
// It fails if that text parses to anything but the old data with the new values.
func (f *File) Edited() ([]byte, error) {
	var out []byte
	for i, chunk := range f.chunks {
		d := f.documents[i]
		if d == nil || !d.isEdited() {
			out = append(out, chunk.Text...)
			continue
		}
		text := applySplices(chunk.Text, d.splices())
		if !d.parsesAsEdited(text) {
			return nil, unsafeLayout(chunk.Line)
		}
		out = append(out, text...)
	}
	return out, nil
}

func unsafeLayout(line int) error {
	return fmt.Errorf("the layout of the document at line %d does not allow a safe edit", line)
}

func applySplices(text []byte, splices []splice) (out []byte) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	done := 0
	for _, s := range splices {
		out = append(append(out, text[done:max(done, s.start)]...), s.text...)
		done = max(done, s.end)
	}
	return append(out, text[done:]...)
}

// Encode returns text in the file's own encoding, with its byte order mark if it had one.
func (f *File) Encode(text []byte) ([]byte, error) {
	if mark, isUTF8 := bytes.CutSuffix(f.original, f.text); isUTF8 {
		return slices.Concat(mark, text), nil
	}
	order := unicode.LittleEndian
	if f.original[0] == 0xFE {
		order = unicode.BigEndian
	}
	return unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
}
