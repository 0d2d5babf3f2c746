package yamledit

import (
	"bytes"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

func (d *document) line(number int) []byte {
	return d.Text[d.lines[number-1].start:d.lines[number-1].end]
}

// depth returns a line's indentation and its first character, which is zero if it is blank.
func (d *document) depth(number int) (indent int, first byte) {
	content := bytes.TrimLeft(d.line(number), " \t")
	if len(content) == 0 {
		return 0, 0
	}
	return len(d.line(number)) - len(content), content[0]
}

// element returns the first and the last line of an element of a block list, and the indentation of its dash.
func (d *document) element(n *yaml.Node) (first, last, indent int) {
	for first = n.Line; first > 1; first-- {
		if _, character := d.depth(first); character == '-' {
			break
		}
	}
	indent, _ = d.depth(first)
	last = first
	for line := first + 1; line <= len(d.lines); line++ {
		switch depth, character := d.depth(line); {
		case character != 0 && depth > indent:
			last = line
		case character != 0 && character != '#':
			return first, last, indent
		}
	}
	return first, last, indent
}

// flowEnd returns the offset of the comma or the bracket that ends what starts at an offset in a flow collection.
func (d *document) flowEnd(at int) int {
	for depth, quote := 0, byte(0); at < len(d.Text); at++ {
		switch c := d.Text[at]; {
		case quote == '"' && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ']' || c == '}'):
			return at
		case c == ']' || c == '}':
			depth--
		}
	}
	return len(d.Text)
}

// contentEnd is flowEnd without the space before it.
func (d *document) contentEnd(n *yaml.Node) int {
	return len(bytes.TrimRight(d.Text[:d.flowEnd(d.offset(n))], " \t\r\n"))
}

func (d *document) appendTo(at place, more *yaml.Node) ([]splice, error) {
	n := at.node
	if isFlow(at.parent) || isFlow(n) && len(n.Content) > 0 {
		return d.appendToFlow(n, more)
	}
	text, err := yaml.Encode(more)
	if err != nil {
		return nil, err
	}
	var splices []splice
	var after, indent int
	switch {
	case len(n.Content) == 0 && at.key != nil:
		// Remove the empty value, such as [] or null.
		start := d.afterColon(at.key)
		written := bytes.TrimSpace(d.line(at.key.Line))
		written, _, _ = bytes.Cut(written[bytes.IndexByte(written, ':')+1:], []byte(" #"))
		splices = append(splices, splice{start, start + len(bytes.TrimRight(written, " ")), ""})
		after, indent = at.key.Line, at.key.Column-1
		if yaml.IsMap(more) {
			indent += d.indentStep()
		}
	case n.Kind == yaml.SequenceNode:
		_, after, indent = d.element(n.Content[len(n.Content)-1])
	case yaml.IsMap(n) && len(n.Content) > 0:
		after, indent = d.lastLine(n), n.Content[0].Column-1
	default:
		return nil, unsafeLayout(d.Line)
	}
	lines := "\n" + strings.TrimSuffix(string(yaml.Indent(text, indent)), "\n")
	end := d.lines[after-1].end
	return append(splices, splice{end, end, strings.ReplaceAll(lines, "\n", d.lineEnd(after))}), nil
}

// appendToFlow writes JSON, which is valid YAML too.
func (d *document) appendToFlow(n, more *yaml.Node) ([]splice, error) {
	text, err := yaml.JSON(more, yaml.Modern)
	if err != nil {
		return nil, err
	}
	if len(n.Content) == 0 {
		return []splice{{d.offset(n), d.contentEnd(n), string(text)}}, nil
	}
	end := d.contentEnd(n.Content[len(n.Content)-1])
	return []splice{{end, end, ", " + string(text[1:len(text)-1])}}, nil
}

func (d *document) afterColon(key *yaml.Node) int {
	written, _ := d.scalar(key)
	return written.end + bytes.IndexByte(d.Text[written.end:], ':') + 1
}

func (d *document) removeFromBlock(list place, index int) []splice {
	first, last, _ := d.element(list.node.Content[index])
	// Each line goes with the break before it, so a file that ends without one still does.
	splices := []splice{{d.lines[max(first-2, 0)].end, d.lines[last-1].end, ""}}
	if len(list.node.Content) == 1 {
		colon := d.afterColon(list.key)
		splices = append([]splice{{colon, colon, " []"}}, splices...)
	}
	return splices
}

func (d *document) removeFromFlow(list *yaml.Node, index int) splice {
	switch elements := list.Content; {
	case len(elements) == 1:
		return splice{d.offset(list), d.contentEnd(list), "[]"}
	case index+1 < len(elements):
		return splice{d.offset(elements[index]), d.offset(elements[index+1]), ""}
	default:
		return splice{d.contentEnd(elements[index-1]), d.contentEnd(elements[index]), ""}
	}
}
