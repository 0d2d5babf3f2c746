package yaml

import "bytes"

// countValues estimates a document's nodes from its punctuation, and errs upward. The library can only count them
// after allocating them all. Quoted text, block scalars and comments count for nothing, whatever they hold.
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
	startsValue := true
	valueColumn, parentColumn := indent, indent-1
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
			startsValue = c.punctuation(line[i:], false)
			parentColumn = valueColumn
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
