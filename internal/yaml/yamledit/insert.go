package yamledit

import (
	"bytes"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Inserter adds keys to the text of a parsed document. Unlike a File it also writes into an anchored
// map, and checks nothing afterwards: it is for text that only another parser will see.
type Inserter struct {
	document
	splices []splice
}

// NewInserter takes a document whose nodes count their lines from 1.
func NewInserter(text []byte) *Inserter {
	return &Inserter{document: document{Chunk: yaml.Chunk{Text: text}, lines: lineSpans(text)}}
}

// Add gives a mapping one more "key: value", written on one line. It reports whether the layout allowed that.
func (in *Inserter) Add(mapping *yaml.Node, pair string) bool {
	if mapping.Style&yaml.FlowStyle != 0 {
		start := in.offset(mapping)
		after := start + bytes.IndexByte(in.Text[start:], '{') + 1
		in.splices = append(in.splices, splice{after, after, pair + ", "})
		return true
	}
	for key := range yaml.Pairs(mapping) {
		start := in.lines[key.Line-1].start
		// A key on an earlier line was merged in from another mapping.
		indent := in.Text[start:in.offset(key)]
		if key.Line >= mapping.Line && len(bytes.TrimLeft(indent, " ")) == 0 {
			in.splices = append(in.splices, splice{start, start, string(indent) + pair + "\n"})
			return true
		}
	}
	return false
}

// Fill replaces a null by a value that is written on one line. It reports whether the layout allowed that.
func (in *Inserter) Fill(null *yaml.Node, value string) bool {
	if null.Line > len(in.lines) {
		return false
	}
	start := in.offset(null)
	followsColon := bytes.HasSuffix(bytes.TrimRight(in.Text[:start], " "), []byte(":"))
	if !followsColon || !bytes.HasPrefix(in.Text[start:], []byte(null.Value)) {
		return false
	}
	in.splices = append(in.splices, splice{start, start + len(null.Value), " " + value})
	return true
}

// Bytes returns the text with all that was added.
func (in *Inserter) Bytes() []byte { return applySplices(in.Text, in.splices) }
