// Package yaml splits YAML and JSON files into documents, and parses, reads, builds and writes their node trees.
package yaml

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is the YAML library's node, aliased so that a caller needs only this package.
type Node = yaml.Node

// Kind is what a node holds.
type Kind = yaml.Kind

// The kinds of node.
const (
	ScalarNode   = yaml.ScalarNode
	MappingNode  = yaml.MappingNode
	SequenceNode = yaml.SequenceNode
	AliasNode    = yaml.AliasNode
)

// The ways in which a node is written.
const (
	TaggedStyle       = yaml.TaggedStyle
	DoubleQuotedStyle = yaml.DoubleQuotedStyle
	SingleQuotedStyle = yaml.SingleQuotedStyle
	LiteralStyle      = yaml.LiteralStyle
	FoldedStyle       = yaml.FoldedStyle
	FlowStyle         = yaml.FlowStyle
)

const (
	tagString = "!!str"
	tagNull   = "!!null"
	tagMerge  = "!!merge"
)

// IsNull reports whether a node is absent or null.
func IsNull(n *Node) bool {
	return n == nil || n.Kind == ScalarNode && n.Tag == tagNull
}

// IsMap reports whether a node is a mapping.
func IsMap(n *Node) bool { return n != nil && n.Kind == MappingNode }

// Get follows keys through mappings. It returns nil if one is missing.
func Get(n *Node, path ...string) *Node {
	for _, key := range path {
		i := keyIndex(n, key)
		if i < 0 {
			return nil
		}
		n = n.Content[i+1]
	}
	return n
}

func keyIndex(n *Node, key string) int {
	if IsMap(n) {
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				return i
			}
		}
	}
	return -1
}

// Text returns the scalar at a path without surrounding space, or "" if there is none.
func Text(n *Node, path ...string) string {
	n = Get(n, path...)
	if IsNull(n) || n.Kind != ScalarNode {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// Elements returns the sequence at a path, or nil if there is none.
func Elements(n *Node, path ...string) []*Node {
	n = Get(n, path...)
	if n == nil || n.Kind != SequenceNode {
		return nil
	}
	return n.Content
}

// Pairs yields the keys and values of a mapping, and nothing for another node.
func Pairs(n *Node) iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		if !IsMap(n) {
			return
		}
		for i := 0; i < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

// Set replaces or appends a key of a mapping.
func Set(n *Node, key string, value *Node) {
	if i := keyIndex(n, key); i >= 0 {
		n.Content[i+1] = value
		return
	}
	n.Content = append(n.Content, String(key), value)
}

// MapAt returns the mapping at a path, which it makes if need be.
func MapAt(n *Node, path ...string) *Node {
	for _, key := range path {
		if !IsMap(Get(n, key)) {
			Set(n, key, Map())
		}
		n = Get(n, key)
	}
	return n
}

// Slot returns a pointer to the value of a mapping's key. It adds a missing key, with a nil value.
func Slot(n *Node, key string) **Node {
	if keyIndex(n, key) < 0 {
		Set(n, key, nil)
	}
	return &n.Content[keyIndex(n, key)+1]
}

// Delete removes a key from a mapping.
func Delete(n *Node, key string) {
	if i := keyIndex(n, key); i >= 0 {
		n.Content = slices.Delete(n.Content, i, i+2)
	}
}

// DeleteFunc removes the keys of a mapping that drop selects.
func DeleteFunc(n *Node, drop func(key string) bool) {
	if !IsMap(n) {
		return
	}
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if drop(n.Content[i].Value) {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
}

// Walk yields a tree's nodes, each before its children.
func Walk(root *Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(root, yield) }
}

// walk reports whether to go on.
func walk(n *Node, yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, child := range n.Content {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}

// ForgetLines clears the line numbers of a tree that comes from no file which a person could open.
func ForgetLines(root *Node) {
	for n := range Walk(root) {
		n.Line = 0
	}
}

// Map returns an empty mapping.
func Map() *Node { return &Node{Kind: MappingNode} }

// Sequence returns a sequence of the elements.
func Sequence(elements ...*Node) *Node {
	return &Node{Kind: SequenceNode, Content: elements}
}

// Merge lays one tree over another, as Helm does values: mappings merge by key, and all else replaces.
// It changes neither, and the result shares nodes with both.
func Merge(under, over *Node) *Node {
	if !IsMap(under) || !IsMap(over) {
		return cmp.Or(over, under)
	}
	merged := &Node{Kind: MappingNode, Content: slices.Clone(under.Content)}
	for key, value := range Pairs(over) {
		Set(merged, key.Value, Merge(Get(under, key.Value), value))
	}
	return merged
}

// LineOf returns the line of the key, or the element, at the end of a path, or zero. An index is written as a number.
func LineOf(n *Node, path ...string) (line int) {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && i < len(Elements(n)) {
			n, line = n.Content[i], n.Content[i].Line
		} else if i := keyIndex(n, step); i >= 0 {
			n, line = n.Content[i+1], n.Content[i].Line
		} else {
			return 0
		}
	}
	return line
}
