package yaml

import "bytes"

// Stream builds a YAML stream.
type Stream struct{ parts [][]byte }

// Bytes returns the stream.
func (s *Stream) Bytes() []byte { return bytes.Join(s.parts, nil) }

// Add appends the text of one document, and whatever must separate it from the one before.
func (s *Stream) Add(text []byte) {
	text = bytes.TrimPrefix(text, byteOrderMark)
	if len(text) == 0 {
		return
	}
	if len(s.parts) > 0 {
		s.parts = append(s.parts, MissingBreak(s.parts[len(s.parts)-1]), s.separator(text))
	}
	s.parts = append(s.parts, text)
}

// MissingBreak returns the line break that text lacks at its end, if any.
func MissingBreak(text []byte) []byte {
	if bytes.HasSuffix(text, []byte("\n")) {
		return nil
	}
	return []byte("\n")
}

func (s *Stream) separator(next []byte) []byte {
	if hasMarker(next, "---") {
		return nil
	}
	for line := range lines(next) {
		if isBlank(line.Text) {
			continue
		}
		if line.Text[0] != '%' {
			break
		}
		for previous := range lines(s.parts[len(s.parts)-1]) {
			if hasMarker(previous.Text, "...") {
				return nil
			}
		}
		return []byte("...\n") // a directive may only follow the end of a document
	}
	return []byte("---\n")
}

// Indent shifts each line to the right.
func Indent(text []byte, spaces int) (indented []byte) {
	indent := bytes.Repeat([]byte(" "), spaces)
	for line := range lines(text) {
		indented = append(append(indented, indent...), line.Text...)
	}
	return indented
}
