package yaml

import (
	"bytes"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Encode writes a tree as one YAML document, in kubectl's indentation.
func Encode(n *Node) ([]byte, error) {
	if n.Kind != ScalarNode && len(n.Content) > 0 && isSimple(n) {
		return appendBlock(make([]byte, 0, 640), n, 0, false), nil
	}
	return encodeWithLibrary(n)
}

func encodeWithLibrary(n *Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(n), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	return out.Bytes(), nil
}

// isSimple reports whether appendBlock gives the library's bytes for a tree.
// Nearly every VPA is simple, and the library is many times slower.
func isSimple(n *Node) bool {
	const longestSimpleKey = 120
	if n.HeadComment != "" || n.LineComment != "" || n.FootComment != "" || n.Anchor != "" {
		return false
	}
	if n.Kind == ScalarNode {
		if n.Style == DoubleQuotedStyle {
			return n.Tag == tagString && isVerbatim(n.Value)
		}
		isPlainString := n.Tag == tagString && (isWord(n.Value) || isAmountWithUnit(n.Value))
		return n.Style == 0 && (isPlainString || isSmallInteger(n))
	}
	if n.Style != 0 || n.Tag != "" {
		return false
	}
	for i, child := range n.Content {
		isKey := n.Kind == MappingNode && i%2 == 0
		if !isSimple(child) || isKey && len(child.Value) > longestSimpleKey {
			return false
		}
	}
	return true
}

func isSmallInteger(n *Node) bool {
	return n.Tag == "!!int" && n.Value != "" && len(n.Value) < 10 && n.Value[0] != '0' &&
		len(bytes.TrimLeft([]byte(n.Value), "0123456789")) == 0
}

// appendBlock writes a collection that is not empty. If inline, its first line is already indented.
func appendBlock(out []byte, n *Node, indent int, inline bool) []byte {
	for i := 0; i < len(n.Content); i++ {
		if i > 0 || !inline {
			for range indent {
				out = append(out, ' ')
			}
		}
		if n.Kind == SequenceNode {
			out = append(out, '-')
		} else {
			out = append(appendLeaf(out, n.Content[i]), ':')
			i++
		}
		switch child := n.Content[i]; {
		case len(child.Content) == 0:
			out = append(appendLeaf(append(out, ' '), child), '\n')
		case n.Kind == SequenceNode:
			out = appendBlock(append(out, ' '), child, indent+2, true)
		case child.Kind == SequenceNode:
			out = appendBlock(append(out, '\n'), child, indent, false)
		default:
			out = appendBlock(append(out, '\n'), child, indent+2, false)
		}
	}
	return out
}

func appendLeaf(out []byte, n *Node) []byte {
	switch {
	case n.Kind == MappingNode:
		return append(out, "{}"...)
	case n.Kind == SequenceNode:
		return append(out, "[]"...)
	case n.Style == DoubleQuotedStyle:
		return append(append(append(out, '"'), n.Value...), '"')
	}
	return append(out, n.Value...)
}
