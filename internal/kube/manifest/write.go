package manifest

import (
	"bytes"
	"slices"

	"github.com/vpagen/vpagen/internal/yaml"
)

// AppendTo appends the document without the items that drop selects.
// A document that loses none is appended byte for byte.
func (d *Document) AppendTo(s *yaml.Stream, drop func(*Item) bool) error {
	kept := slices.DeleteFunc(slices.Clone(d.Items), drop)
	switch {
	case len(kept) == len(d.Items) && d.text != nil:
		s.Add(d.text)
	case len(kept) > 0:
		list := NewList(d)
		for _, item := range kept {
			list.AddItem(item)
		}
		text, err := list.Bytes()
		if err != nil {
			return err
		}
		s.Add(text)
	}
	return nil
}

// List builds a list item by item, which takes a fraction of the memory of encoding it as one tree.
type List struct {
	envelope *yaml.Node
	indent   int
	entries  [][]byte
}

// NewList starts an empty list with the envelope of a list that was read.
func NewList(like *Document) *List {
	list := &List{envelope: like.Envelope}
	if len(like.Items) > 0 {
		list.indent = like.Items[0].indent
	}
	return list
}

// AddItem appends an item of the list that was read.
func (l *List) AddItem(item *Item) {
	l.entries = append(l.entries, item.text, yaml.MissingBreak(item.text))
}

// Entry encodes a new object for AddEntry. It may be called concurrently.
func (l *List) Entry(root *yaml.Node) ([]byte, error) {
	text, err := yaml.Encode(yaml.Sequence(root))
	if err != nil || l.indent == 0 {
		return text, err
	}
	return yaml.Indent(text, l.indent), nil
}

// AddEntry appends what Entry returned.
func (l *List) AddEntry(entry []byte) { l.entries = append(l.entries, entry) }

// Bytes returns the list as a YAML document.
func (l *List) Bytes() ([]byte, error) {
	head, tail := yaml.Map(), yaml.Map()
	for key, value := range yaml.Pairs(l.envelope) {
		part := tail
		if key.Value == "apiVersion" || key.Value == "kind" {
			part = head
		}
		part.Content = append(part.Content, key, value)
	}
	before, err := yaml.Encode(head)
	if err != nil {
		return nil, err
	}
	parts := append([][]byte{before, []byte("items:\n")}, l.entries...)
	if len(l.entries) == 0 {
		parts[1] = []byte("items: []\n")
	}
	if len(tail.Content) > 0 {
		after, err := yaml.Encode(tail)
		if err != nil {
			return nil, err
		}
		parts = append(parts, after)
	}
	return bytes.Join(parts, nil), nil
}
