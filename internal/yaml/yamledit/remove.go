package yamledit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// RemoveElements takes elements out of the list under a top-level key. A comment above one stays.
func RemoveElements(text []byte, line int, key string, indexes ...int) (_ []byte, err error) {
	indexes = slices.Compact(slices.Sorted(slices.Values(indexes)))
	for len(indexes) > 0 && err == nil {
		// Neighbours may share a comma, so they go in different passes.
		var now, later []int
		for _, i := range indexes {
			if len(now) > 0 && i-now[len(now)-1] <= 2 {
				later = append(later, i-len(now))
			} else {
				now = append(now, i)
			}
		}
		text, err = removeApart(text, line, key, now)
		indexes = later
	}
	return text, err
}

func removeApart(text []byte, line int, key string, indexes []int) ([]byte, error) {
	return restructure(text, line, func(d *document, want *yaml.Node) (splices []splice, _ error) {
		at, kept := descend(d.root, key), slices.Clone(yaml.Elements(want, key))
		for _, i := range slices.Backward(indexes) {
			switch {
			case i >= len(yaml.Elements(at.node)):
				return nil, fmt.Errorf("%s is no plain list", key)
			case isFlow(at.node):
				splices = append(splices, d.removeFromFlow(at.node, i))
			default:
				splices = append(splices, d.removeFromBlock(at, i)...)
			}
			kept = slices.Delete(kept, i, i+1)
		}
		yaml.Set(want, key, yaml.Sequence(kept...))
		return splices, nil
	})
}

// A Removal takes objects out of a file: whole documents, or the items of a list.
type Removal struct {
	file *File
	// items has the indexes to remove from each document. One with none goes as a whole.
	items map[*document][]int
}

// NewRemoval starts from a file's text in UTF-8.
func NewRemoval(text []byte) *Removal { return &Removal{fromText(text), map[*document][]int{}} }

// Add notes the object that starts at a line, or says why it cannot be removed.
func (r *Removal) Add(line int, object finding.Ref) error {
	d, err := r.file.documentAt(line)
	if err != nil {
		return err
	}
	n := d.object(object, line)
	switch i := slices.Index(yaml.Elements(d.root, "items"), n); {
	case isSigned(d.root):
		return errSigned
	case n == d.root:
		r.items[d] = nil
	case i < 0:
		return errNotThere
	default:
		// A list is parsed again to prove each edit, so one item stands for all until they are removed together.
		if r.items[d] == nil || len(d.aliased) > 0 {
			_, err = RemoveElements(d.Text, 1, "items", i)
		}
		if err == nil {
			r.items[d] = append(r.items[d], i)
		}
	}
	return err
}

// Text returns the file without the objects.
func (r *Removal) Text() (out []byte, err error) {
	for i, chunk := range r.file.chunks {
		d, text := r.file.documents[i], chunk.Text
		if indexes, isEdited := r.items[d]; isEdited && indexes == nil {
			text = d.fileHeader()
		} else if text, err = RemoveElements(text, 1, "items", indexes...); err != nil {
			return nil, err
		}
		out = append(out, text...)
	}
	return out, nil
}

// fileHeader returns the comments that start a file and stand apart from its first object, as a licence does.
func (d *document) fileHeader() []byte {
	if d.Line != 1 {
		return nil
	}
	for line := d.root.Line - 1; line > 0; line-- {
		if len(bytes.TrimSpace(d.line(line))) == 0 {
			return d.Text[:d.lines[line-1].start]
		}
	}
	return nil
}
