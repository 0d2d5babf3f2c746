package yamledit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Slot is a place that can take a value: a scalar, or a key that is yet to be added.
type Slot struct {
	document *document
	place
	// missing has the keys to add under the node.
	missing []string
}

// A place is a node, and the key in the mapping that holds it. An element of a list has neither.
type place struct{ node, key, parent *yaml.Node }

// Line returns the slot's line in the file, or that of the nearest thing above it.
func (s Slot) Line() int { return s.document.fileLine(s.node) }

// Find returns the slot at a path in the object that starts at a line. In a list, a step of the path picks the
// element of that name. A path may go on into a block scalar that holds YAML. Find refuses a slot that an anchor
// shares with another place, since an edit would change both.
func (f *File) Find(object finding.Ref, line int, path ...string) (Slot, error) {
	d, err := f.documentAt(line)
	if err != nil {
		return Slot{}, err
	}
	n := d.object(object, line)
	if n == nil {
		return Slot{}, errNotThere
	}
	return d.find(place{node: n}, path)
}

var errNotThere = errors.New("it is not at that place in the file")

func (d *document) object(ref finding.Ref, line int) *yaml.Node {
	if n := d.objects[objectKey{line, ref.Kind, ref.Namespace, ref.Name}]; n != nil {
		return n
	}
	// The items of a DeploymentList have no kind.
	return d.objects[objectKey{line, "", ref.Namespace, ref.Name}]
}

// FindIn is Find for a path from the top of the document at a line. In a list, a step may also be an index.
func (f *File) FindIn(line int, path ...string) (Slot, error) {
	d, err := f.documentAt(line)
	if err != nil {
		return Slot{}, err
	}
	return d.find(place{node: d.root}, path)
}

var errSigned = errors.New("SOPS has signed the file, and would no longer decrypt it")

func isSigned(n *yaml.Node) bool { return field(field(n, "sops"), "mac") != nil }

func (d *document) find(at place, path []string) (Slot, error) {
	if isSigned(at.node) {
		return Slot{}, errSigned
	}
	for i, step := range path {
		if err := d.checkUnshared(at.node, step); err != nil {
			return Slot{}, err
		}
		if at.node.Kind == yaml.ScalarNode && !yaml.IsNull(at.node) && at.node != d.root {
			inner, err := d.openEmbedded(at.node)
			if err != nil {
				return Slot{}, err
			}
			return inner.find(place{node: inner.root}, path[i:])
		}
		next := descend(at.node, step)
		if next.node == nil {
			if !d.canAddKey(at) {
				return Slot{}, fmt.Errorf("line %d has no place for %s", d.fileLine(at.node), step)
			}
			return Slot{d, at, path[i:]}, nil
		}
		at = next
	}
	return d.scalarSlot(at)
}

// canAddKey reports whether a place is a mapping, a key's null value, or an empty document.
func (d *document) canAddKey(at place) bool {
	if !yaml.IsNull(at.node) {
		return yaml.IsMap(at.node)
	}
	return at.key != nil || at.node == d.root && at.node.Value == ""
}

// scalarSlot refuses a value that is there, but cannot simply be replaced.
func (d *document) scalarSlot(at place) (Slot, error) {
	if err := d.checkUnshared(at.node, ""); err != nil {
		return Slot{}, err
	}
	slot := Slot{document: d, place: at}
	_, plain := d.scalar(at.node)
	hasOtherTag := at.node.Style&yaml.TaggedStyle != 0 && at.node.Tag != "!!str"
	if !plain && !yaml.IsNull(at.node) || hasOtherTag {
		return Slot{}, fmt.Errorf("the value on line %d is not a simple scalar", slot.Line())
	}
	if strings.Contains(at.node.LineComment, "kpt-set:") {
		return Slot{}, fmt.Errorf("a kpt setter would put the value on line %d back", slot.Line())
	}
	return slot, nil
}

func descend(n *yaml.Node, step string) place {
	for key, value := range yaml.Pairs(n) {
		if key.Value == step {
			return place{value, key, n}
		}
	}
	elements := yaml.Elements(n)
	for _, element := range elements {
		if text(element, "name") == step {
			return place{node: element}
		}
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(elements) {
		return place{node: elements[i]}
	}
	return place{}
}

func (d *document) checkUnshared(n *yaml.Node, key string) error {
	anchored := follow(n)
	if source := merged(n, key); source != nil && yaml.Get(n, key) == nil {
		anchored = source
	} else if !d.aliased[anchored] {
		return nil
	}
	if anchored.Anchor == "" {
		return fmt.Errorf("it is merged in from line %d", d.fileLine(anchored))
	}
	return fmt.Errorf("it is shared through the anchor &%s on line %d", anchored.Anchor, d.fileLine(anchored))
}

// An edit is all that is set at or under one node.
type edit struct {
	place
	// value is a scalar that replaces the node, or a mapping of entries to add to it.
	value *yaml.Node
}

// Value returns what the slot holds, or "" if it is empty or yet to be added.
func (s Slot) Value() string {
	if len(s.missing) > 0 {
		return ""
	}
	return yaml.Text(s.node)
}

// Set gives the slot a string that needs no escapes, such as 250m.
func (s Slot) Set(value string) { s.SetScalar(yaml.String(value)) }

// SetScalar also takes a whole number, which stays a string if it replaces one in quotes.
func (s Slot) SetScalar(value *yaml.Node) {
	d := s.document
	e := d.editOf[s.node]
	if e == nil {
		e = &edit{s.place, yaml.Map()}
		d.editOf[s.node] = e
		d.edits = append(d.edits, e)
	}
	if len(s.missing) == 0 && quoteOf(s.node) != "" {
		value = yaml.String(value.Value)
	}
	n := e.value
	for _, key := range s.missing {
		if yaml.Get(n, key) == nil {
			yaml.Set(n, key, yaml.Map())
		}
		n = yaml.Get(n, key)
	}
	*n = *value
}
