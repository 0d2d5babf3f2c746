package yamledit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

func isFlow(n *yaml.Node) bool { return n != nil && n.Style&yaml.FlowStyle != 0 }

func (d *document) splices() (splices []splice) {
	// Where two additions meet at one line's end, the inner one has to come first.
	edits := slices.Clone(d.edits)
	slices.SortStableFunc(edits, func(a, b *edit) int { return cmp.Compare(b.node.Column, a.node.Column) })
	for _, inner := range d.embedded {
		text := applySplices(inner.Text, inner.splices())
		splices = append(splices, splice{inner.at.start, inner.at.end, string(text)})
	}
	for _, e := range edits {
		switch {
		case e.node == d.root && yaml.IsNull(e.node):
			splices = append(splices, d.fillEmpty(e))
		case yaml.IsNull(e.node):
			splices = append(splices, d.replaceNull(e)...)
		case e.node.Kind == yaml.ScalarNode:
			at, _ := d.scalar(e.node)
			splices = append(splices, splice{at.start, at.end, flowText(e.value, cmp.Or(quoteOf(e.node), quoteFor(e)))})
		case isFlow(e.node):
			splices = append(splices, d.addToFlow(e)...)
		default:
			splices = append(splices, d.blockEntries(e, d.lastLine(e.node), e.node.Content[0].Column-1))
		}
	}
	return splices
}

// quoteFor returns the quote that new text needs: JSON's, if the keys around it look like JSON.
func quoteFor(e *edit) string {
	key, holder := e.key, e.parent
	if len(e.node.Content) > 0 {
		key, holder = e.node.Content[0], e.node
	}
	if isFlow(holder) && quoteOf(key) == `"` {
		return `"`
	}
	return ""
}

// fillEmpty writes the first entries of a document that has at most comments.
func (d *document) fillEmpty(e *edit) splice {
	last := len(d.lines)
	lines := d.blockEntries(e, last, 0)
	lineEnd := d.lineEnd(last)
	if len(d.line(last)) == 0 {
		lines.text = strings.TrimPrefix(lines.text, lineEnd) + lineEnd
	}
	return lines
}

// replaceNull fills "key:", "key: null" or "key: ~".
func (d *document) replaceNull(e *edit) []splice {
	afterColon := d.afterColon(e.key)
	null, written := d.scalar(e.node)
	if !written {
		null = span{afterColon, afterColon}
	}
	if e.value.Kind == yaml.MappingNode && !isFlow(e.parent) {
		return d.openBlock(e, null)
	}
	text := flowText(e.value, quoteFor(e))
	if !written {
		text = " " + text
	}
	return []splice{{null.start, null.end, text}}
}

// openBlock drops a placeholder, and starts a block mapping under its key.
func (d *document) openBlock(e *edit, placeholder span) []splice {
	start := len(bytes.TrimRight(d.Text[:placeholder.start], " \t"))
	return []splice{{start, placeholder.end, ""}, d.blockEntries(e, e.key.Line, e.key.Column-1+d.indentStep())}
}

func (d *document) addToFlow(e *edit) []splice {
	open := d.contentOffset(e.node) + 1
	entries := flowEntries(e.value, quoteFor(e))
	if len(e.node.Content) == 0 {
		rest := bytes.TrimLeft(d.Text[open:], " ")
		if !isFlow(e.parent) && e.key != nil && e.key.Line == e.node.Line && bytes.HasPrefix(rest, []byte("}")) {
			return d.openBlock(e, span{open - 1, len(d.Text) - len(rest) + 1})
		}
		return []splice{{open, open, strings.Join(entries, ", ")}}
	}
	first := e.node.Content[0]
	start := d.offset(first)
	// With an entry on each line, new ones go first: at the end they would need a comma on a line that is not theirs.
	if indent := d.Text[d.lines[first.Line-1].start:start]; len(bytes.TrimSpace(indent)) == 0 {
		separator := "," + d.lineEnd(first.Line) + string(indent)
		return []splice{{start, start, strings.Join(entries, separator) + separator}}
	}
	if last, ok := d.scalar(e.node.Content[len(e.node.Content)-1]); ok {
		return []splice{{last.end, last.end, ", " + strings.Join(entries, ", ")}}
	}
	return []splice{{start, start, strings.Join(entries, ", ") + ", "}}
}

func flowText(n *yaml.Node, quote string) string {
	if n.Kind != yaml.ScalarNode {
		return "{" + strings.Join(flowEntries(n, quote), ", ") + "}"
	}
	quote = cmp.Or(quote, quoteOf(n))
	if n.Tag == yaml.TagInteger {
		return n.Value
	}
	return quote + n.Value + quote
}

func flowEntries(n *yaml.Node, quote string) (entries []string) {
	for key, value := range yaml.Pairs(n) {
		entries = append(entries, flowText(key, quote)+": "+flowText(value, quote))
	}
	return entries
}

// blockEntries adds lines after a line. Each begins with its break, so a file that ends without one still does.
func (d *document) blockEntries(e *edit, line, indent int) splice {
	var out strings.Builder
	var write func(n *yaml.Node, indent int)
	write = func(n *yaml.Node, indent int) {
		for key, value := range yaml.Pairs(n) {
			out.WriteString(d.lineEnd(line) + strings.Repeat(" ", indent) + flowText(key, "") + ":")
			if value.Kind == yaml.ScalarNode {
				out.WriteString(" " + flowText(value, ""))
			}
			write(value, indent+d.indentStep())
		}
	}
	write(e.value, indent)
	end := d.lines[line-1].end
	return splice{end, end, out.String()}
}

// indentStep returns by how much the document indents a mapping.
func (d *document) indentStep() int {
	const usual = 2
	for key, value := range yaml.Pairs(d.root) {
		if yaml.IsMap(value) && !isFlow(value) && value.Content[0].Column > key.Column {
			return value.Content[0].Column - key.Column
		}
	}
	return usual
}

// lastLine returns the line after which a block mapping can take another entry.
func (d *document) lastLine(n *yaml.Node) int {
	i := len(n.Content) - 2
	// Lines after a block scalar can change its value.
	for i > 0 && lastLeaf(n.Content[i+1]).Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		i -= 2
	}
	indent := n.Content[i].Column - 1
	leaf := lastLeaf(n.Content[i+1])
	last := leaf.Line
	if leaf.Value == "" {
		last = n.Content[i].Line // the library puts an empty value where the next thing starts
	}
	for line := last + 1; line <= len(d.lines); line++ {
		switch depth, first := d.depth(line); {
		case first == 0:
		case depth > indent, depth == indent && bytes.IndexByte([]byte("-]}"), first) >= 0:
			last = line
		case first != '#':
			return last
		}
	}
	return last
}

func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n
}
