package yamledit

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/vpagen/vpagen/internal/yaml"
)

// An embedded document is the text of a block scalar that is YAML itself, such as an inline patch.
// It keeps its indentation, which YAML allows, so that it goes back in as it is.
type embedded struct {
	*document
	at span
}

// openEmbedded returns the document in a literal block scalar.
func (d *document) openEmbedded(n *yaml.Node) (*document, error) {
	if inner := d.embedded[n]; inner != nil {
		return inner.document, nil
	}
	line := d.fileLine(n)
	if n.Style&yaml.LiteralStyle == 0 || n.Line >= len(d.lines) {
		return nil, fmt.Errorf("the text on line %d is not a block that starts with |", line)
	}
	count := len(lineSpans(bytes.TrimRight([]byte(n.Value), "\r\n")))
	at := span{d.lines[n.Line].start, d.lines[min(n.Line+count, len(d.lines))-1].end}
	text := bytes.Clone(d.Text[at.start:at.end])
	// The parser would not take an indented "---" for a marker, so skip it and the comments before it.
	if marker := leadingMarker.Find(text); marker != nil {
		at.start += len(marker)
		text = text[len(marker):]
		line += bytes.Count(marker, []byte("\n"))
	}
	inner, err := parseDocument(yaml.Chunk{Text: text, Line: line + 1})
	if err != nil {
		return nil, err
	}
	inner.defaultBreak = d.lineEnd(n.Line)
	d.embedded[n] = &embedded{inner, at}
	return inner, nil
}

// leadingMarker is the line that starts a document.
var leadingMarker = regexp.MustCompile(`^(\s*(#.*)?\n)*\s*---[ \t]*\r?\n`)

// isEdited reports whether anything is set in the document, or in one that it embeds.
func (d *document) isEdited() bool {
	for _, inner := range d.embedded {
		if inner.isEdited() {
			return true
		}
	}
	return len(d.edits) > 0
}
