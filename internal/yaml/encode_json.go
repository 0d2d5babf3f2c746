package yaml

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Dialect decides what an unquoted yes, no, on or off is.
type Dialect bool

const (
	// Modern reads them as strings, so that updateMode: Off means what it says.
	Modern Dialect = false
	// Kubectl reads them as booleans, as YAML 1.1 does.
	Kubectl Dialect = true
)

// JSON returns a resolved tree as compact JSON with sorted keys, the form that an API server answers in.
func JSON(n *Node, dialect Dialect) ([]byte, error) {
	return appendJSON(make([]byte, 0, 512), n, dialect)
}

// Scalar is a string that may also be written as a number or a boolean.
type Scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Scalar) UnmarshalJSON(text []byte) error {
	if strings.IndexByte(`"[{n`, text[0]) >= 0 {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = Scalar(text)
	return nil
}

// Decode stores a resolved tree in a value that has JSON tags.
func Decode[T any](n *Node, into *T) error {
	text, err := JSON(n, Modern)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func appendJSON(out []byte, n *Node, dialect Dialect) (_ []byte, err error) {
	if IsNull(n) {
		return append(out, "null"...), nil
	}
	if n.Kind == ScalarNode {
		return appendScalarJSON(out, n, dialect)
	}
	if n.Kind == SequenceNode {
		out = append(out, '[')
		for i, element := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendJSON(out, element, dialect); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	order := make([]int, 0, 8)
	for i := 0; i < len(n.Content); i += 2 {
		order = append(order, i)
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(n.Content[a].Value, n.Content[b].Value) })
	out = append(out, '{')
	for position, i := range order {
		if position > 0 {
			out = append(out, ',')
		}
		out = append(appendStringJSON(out, n.Content[i].Value), ':')
		if out, err = appendJSON(out, n.Content[i+1], dialect); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func appendScalarJSON(out []byte, n *Node, dialect Dialect) ([]byte, error) {
	if dialect == Kubectl && n.Style == 0 {
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return append(out, "true"...), nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return append(out, "false"...), nil
		}
	}
	var (
		truth   bool
		integer int64
		number  float64
		text    string
	)
	switch tag := n.Tag; {
	case tag == "!!bool" && n.Decode(&truth) == nil:
		return strconv.AppendBool(out, truth), nil
	case tag == "!!int" && n.Decode(&integer) == nil:
		return strconv.AppendInt(out, integer, 10), nil
	case tag == "!!binary" && n.Decode(&text) == nil:
		return appendStringJSON(out, text), nil
	case tag == "!!int" || tag == "!!float":
		if n.Decode(&number) != nil || math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, fmt.Errorf("the number on line %d has no JSON form; quote it", n.Line)
		}
		return strconv.AppendFloat(out, number, 'f', -1, 64), nil
	}
	return appendStringJSON(out, n.Value), nil
}

func appendStringJSON(out []byte, s string) []byte {
	if isVerbatim(s) && !strings.ContainsAny(s, "<>&") {
		return append(append(append(out, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // cannot fail on a string
	return append(out, quoted...)
}

// isVerbatim reports whether s can stand between double quotes as it is.
func isVerbatim(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}
