package yaml

import (
	"bytes"
	"errors"

	"github.com/vpagen/vpagen/internal/finding"
)

// The limits on input.
const (
	MaxInputBytes  = 256 << 20
	MaxObjectBytes = 16 << 20
	// maxDocuments bounds the documents of a stream and the items of a list, since even an empty one costs memory.
	maxDocuments = 250_000
	// maxValues bounds a document's nodes, each of which takes about 200 bytes. No API server stores half as many.
	maxValues = 3_000_000
)

// SmallDocument is the size in bytes below which a document's tree is of no weight.
const SmallDocument = 64 << 10

// A limitError refuses input for what it would cost, and not for being malformed.
type limitError struct{ finding.Finding }

func (e limitError) Unwrap() error { return e.Finding }

func pastLimit(at finding.Position, fix, format string, args ...any) error {
	return limitError{finding.Errorf(at, format, args...).WithFix(fix)}
}

// CheckInputSize refuses a file with which a run's input has reached a size.
func CheckInputSize(name string, size int) error {
	if size <= MaxInputBytes {
		return nil
	}
	return inputTooLarge(name)
}

func inputTooLarge(name string) error {
	return pastLimit(finding.Position{File: name}, "render it in parts", "the input is larger than the limit of %d MiB", MaxInputBytes>>20)
}

func tooManyDocuments(at finding.Position) error {
	return pastLimit(at, "render them in parts", "there are more documents or list items than the limit of %d", maxDocuments)
}

func tooDeep(at finding.Position) error {
	return pastLimit(at, "flatten the document", "nesting is deeper than the limit of %d", MaxDepth)
}

func checkDocumentSize(text []byte, at finding.Position) error {
	const fix = "no API server would store it, so split it or leave it out"
	switch {
	case len(text) > MaxObjectBytes:
		return pastLimit(at, fix, "this object is larger than the limit of %d MiB", MaxObjectBytes>>20)
	// No byte counts for more than three values.
	case len(text) > maxValues/3 && countValues(text) > maxValues:
		return pastLimit(at, fix, "this object has more values than the limit of %d", maxValues)
	}
	return nil
}

// ParseWithinLimits returns the documents that parse. It fails only if one breaks a limit, for text that
// another parser will read: that one has the last word on what is malformed.
func ParseWithinLimits(name string, data []byte) (roots []*Node, _ error) {
	f, err := Open(name, data)
	if err != nil {
		return nil, onlyLimit(err)
	}
	for _, chunk := range f.Documents {
		root, err := f.Parse(chunk.Text, chunk.Line)
		if err := onlyLimit(err); err != nil {
			return nil, err
		}
		if root != nil {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

func onlyLimit(err error) error {
	if _, isLimit := errors.AsType[limitError](err); isLimit {
		return err
	}
	return nil
}

// countValues estimates a document's nodes from its punctuation, and errs upward. The library would tell only after
// making them all. Quoted text, block scalars and comments count for nothing, whatever they hold.
func countValues(text []byte) int {
	c := valueCounter{blockIndent: -1}
	for line := range lines(text) {
		content := bytes.TrimLeft(line.Text, " ")
		indent := len(line.Text) - len(content)
		if c.blockIndent >= 0 && (indent > c.blockIndent || isBlank(content)) {
			continue
		}
		c.blockIndent = -1
		c.scan(content, indent)
	}
	return c.values
}

type valueCounter struct {
	values, flowDepth int
	// blockIndent is that of the key or dash whose value is a block scalar, or -1 outside one.
	blockIndent int
	// quote is the character that ends the quoted text under way, or zero.
	quote byte
}

func (c *valueCounter) scan(line []byte, indent int) {
	startsValue, valueColumn, parentColumn := true, indent, indent-1
	for i := 0; i < len(line); i++ {
		switch char := line[i]; {
		case c.quote == '"' && char == '\\':
			i++
		case c.quote != 0:
			if char == c.quote {
				c.quote = 0
			}
		case char == ' ' || char == '\t':
		case char == '#' && (i == 0 || line[i-1] == ' '):
			return
		case !startsValue:
			startsValue, parentColumn = c.punctuation(line[i:], false), valueColumn
		case char == '&' || char == '!':
			// An anchor or a tag comes before its value.
			i += max(0, bytes.IndexAny(line[i:], " \t,[{")-1)
		case char == '"' || char == '\'':
			c.quote = char
		case (char == '|' || char == '>') && c.flowDepth == 0:
			c.blockIndent = max(0, parentColumn)
			return
		default:
			valueColumn, parentColumn = indent+i, indent+i
			startsValue = c.punctuation(line[i:], true)
		}
	}
}

// punctuation counts what the first character of rest adds, and reports whether a value may start after it.
func (c *valueCounter) punctuation(rest []byte, startsValue bool) bool {
	inFlow := c.flowDepth > 0
	switch char := rest[0]; {
	case (char == '[' || char == '{') && (startsValue || inFlow):
		c.flowDepth++
		c.values += 2
	case (char == ']' || char == '}') && inFlow:
		c.flowDepth--
	case char == ',' && inFlow:
		c.values += 2
	case char == ':' && inFlow:
		c.values++
	case (char == ':' || startsValue && (char == '-' || char == '?')) && hasMarker(rest, string(char)):
		c.values += 2
	default:
		return false
	}
	return true
}
