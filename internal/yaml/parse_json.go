package yaml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/vpagen/vpagen/internal/finding"
)

// ParseJSON is Parse for one JSON value. The YAML library reads most JSON, but
// not surrogate pairs or long keys. The tree is styled to be written as block YAML.
func ParseJSON(text []byte, start finding.Position) (*Node, error) {
	if !json.Valid(text) {
		return nil, finding.Errorf(start, "invalid JSON").WithFix("check its brackets, commas and quotes")
	}
	scanner := jsonScanner{rest: text, line: 1}
	return resolve(scanner.value(), start, len(text))
}

// From returns the tree of a Go value's JSON form. It has no line numbers.
func From[T any](value T) (*Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", value, err)
	}
	scanner := jsonScanner{rest: text}
	return scanner.value(), nil
}

// jsonScanner builds nodes from text that is known to be valid.
type jsonScanner struct {
	rest []byte
	line int
}

func (s *jsonScanner) peek() byte {
	for ; ; s.rest = s.rest[1:] {
		switch c := s.rest[0]; c {
		case '\n':
			s.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (s *jsonScanner) value() *Node {
	first := s.peek()
	line := s.line
	var n *Node
	switch first {
	case '{':
		n = s.collection(Map(), '}')
	case '[':
		n = s.collection(Sequence(), ']')
	case '"':
		n = String(s.text())
	default:
		n = s.literal()
	}
	n.Line = line
	return n
}

func (s *jsonScanner) collection(n *Node, closer byte) *Node {
	n.Content = slices.Grow(n.Content, 8)
	s.rest = s.rest[1:]
	for s.peek() != closer {
		n.Content = append(n.Content, s.value())
	}
	s.rest = s.rest[1:]
	return n
}

func (s *jsonScanner) text() string {
	end, escaped := 1, false
	for ; s.rest[end] != '"'; end++ {
		if s.rest[end] == '\\' {
			end++
			escaped = true
		}
	}
	quoted := s.rest[:end+1]
	s.rest = s.rest[end+1:]
	if !escaped && utf8.Valid(quoted) {
		return string(quoted[1:end])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // cannot fail on a valid string
	return text
}

func (s *jsonScanner) literal() *Node {
	end := bytes.IndexAny(s.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(s.rest)
	}
	n := &Node{Kind: ScalarNode, Value: string(s.rest[:end])}
	n.Tag = n.ShortTag()
	s.rest = s.rest[end:]
	return n
}
