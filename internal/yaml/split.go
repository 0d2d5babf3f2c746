package yaml

import (
	"bytes"
	"iter"
)

// Chunk is a run of whole lines of a text.
type Chunk struct {
	Text []byte
	// Line is the number of its first line, and Offset the index of its first byte.
	Line, Offset int
}

// Split cuts a YAML stream into its documents, each with the marker that
// starts it. Joined, the chunks are the input. No parsing is needed: YAML
// forbids a marker at the start of a line in every kind of scalar.
func Split(text []byte) []Chunk { return split(text, len(text)) }

// split is Split, but stops once the number of chunks exceeds most.
func split(text []byte, most int) []Chunk {
	var (
		chunks []Chunk
		start  = Chunk{Line: 1}
		// Directives belong to the document whose marker follows them.
		blank, directives = true, false
		ended             bool
	)
	cut := func(line Chunk) {
		if line.Offset > start.Offset {
			start.Text = text[start.Offset:line.Offset]
			chunks = append(chunks, start)
		}
		start = line
		blank, directives, ended = true, false, false
	}
	for line := range lines(text) {
		if len(chunks) > most {
			break
		}
		content := bytes.TrimPrefix(line.Text, byteOrderMark)
		switch {
		case hasMarker(content, "..."):
			ended = true
		case hasMarker(content, "---"):
			if !directives {
				cut(line)
			}
			blank, directives = false, false
		case isBlank(content):
		default:
			if ended {
				cut(line)
			}
			if blank && content[0] == '%' {
				directives = true
			} else {
				blank, directives = false, false
			}
		}
	}
	cut(Chunk{Offset: len(text)})
	return chunks
}

// lines yields each line with its break.
func lines(text []byte) iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		number, start := 1, 0
		for i := 0; i < len(text); i++ {
			if !mayStartBreak(text[i]) {
				continue
			}
			if width := breakWidth(text[i:]); width > 0 {
				if !yield(Chunk{text[start : i+width], number, start}) {
					return
				}
				number++
				start = i + width
				i = start - 1
			}
		}
		if start < len(text) {
			yield(Chunk{text[start:], number, start})
		}
	}
}

// mayStartBreak is a quick test that rules out nearly every byte of a text.
func mayStartBreak(c byte) bool { return c <= '\r' || c >= 0xC2 }

// breakWidth returns the length of the line break that text starts with. These are the breaks of YAML 1.1.
func breakWidth(text []byte) int {
	switch {
	case len(text) == 0 || !mayStartBreak(text[0]):
		return 0
	case text[0] == '\n':
		return 1
	}
	for _, lineBreak := range [...]string{"\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if len(text) >= len(lineBreak) && string(text[:len(lineBreak)]) == lineBreak {
			return len(lineBreak)
		}
	}
	return 0
}

// hasMarker reports whether a line starts with a marker that stands alone.
func hasMarker(line []byte, marker string) bool {
	if len(line) < len(marker) || string(line[:len(marker)]) != marker {
		return false
	}
	rest := line[len(marker):]
	return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || breakWidth(rest) > 0
}

// isBlank reports whether a line holds at most a comment.
func isBlank(line []byte) bool {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return len(line) == 0 || line[0] == '#' || breakWidth(line) > 0
}

// parseable prepares a document for the YAML library, which accepts neither a byte order mark after the first byte,
// nor YAML 1.2's directive, nor an end marker with no document before it.
// It returns nil for a document of only comments and markers.
func parseable(document []byte) []byte {
	if bytes.Contains(document, byteOrderMark) {
		var cleaned []byte
		for line := range lines(document) {
			cleaned = append(cleaned, bytes.TrimPrefix(line.Text, byteOrderMark)...)
		}
		document = cleaned
	}
	for line := range lines(document) {
		switch {
		case bytes.HasPrefix(line.Text, []byte("%YAML 1.2")):
			return bytes.Replace(document, []byte("%YAML 1.2"), []byte("%YAML 1.1"), 1)
		case hasMarker(line.Text, "---") || hasMarker(line.Text, "..."):
			if !isBlank(line.Text[len("---"):]) {
				return document
			}
		case !isBlank(line.Text):
			return document
		}
	}
	return nil
}
