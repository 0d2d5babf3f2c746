package yaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// A CutList is a document whose top-level "items" are taken apart as text, so that they can be parsed one
// at a time and passed on unencoded. The cut is a guess: it stands only if every part parses.
type CutList struct {
	// Envelope is the document with blank lines in place of the items.
	Envelope []byte
	Items    []Chunk
	Indent   int
	// keyLine is the line of "items:" in a YAML list.
	keyLine int
}

// Fits reports whether the cut took the items of this envelope, and not text that only looked like them.
func (l CutList) Fits(envelope *Node, firstLine int) bool {
	if len(Elements(envelope, "items")) > 0 {
		return false
	}
	for key, value := range Pairs(envelope) {
		if key.Value == "items" {
			return l.keyLine == 0 || key.Line == firstLine+l.keyLine-1 && IsNull(value) && value.Value == "" && envelope.Style == 0
		}
	}
	return false
}

// cutYAMLList finds the entries of a block sequence under a top-level "items:".
func cutYAMLList(text []byte) (list CutList, ok bool) {
	if !bytes.Contains(text, []byte("items:")) {
		return list, false
	}
	inItems, end := false, Chunk{Offset: len(text)}
	for line := range lines(text) {
		if !inItems {
			inItems = hasMarker(line.Text, "items:") && isBlank(line.Text[len("items:"):])
			list.keyLine = line.Line
			continue
		}
		if isBlank(line.Text) {
			continue
		}
		content := bytes.TrimLeft(line.Text, " ")
		indent := len(line.Text) - len(content)
		if len(list.Items) == 0 {
			list.Indent = indent
		}
		if indent == list.Indent && hasMarker(content, "-") {
			if list.Items = append(list.Items, line); len(list.Items) > maxDocuments {
				return list, false
			}
		} else if indent <= list.Indent {
			if end = line; indent > 0 {
				return list, false
			}
			break
		}
	}
	if len(list.Items) == 0 {
		return list, false
	}
	next := end.Offset
	for i, item := range slices.Backward(list.Items) {
		list.Items[i].Text, next = text[item.Offset:next], item.Offset
	}
	gap := bytes.Repeat([]byte("\n"), max(0, end.Line-list.Items[0].Line))
	list.Envelope = slices.Concat(text[:next], gap, text[end.Offset:])
	// An alias in the envelope might mean an anchor in an item.
	return list, !bytes.Contains(text[:next], []byte("&"))
}

// cutJSONList finds the elements of a top-level "items" array in a valid JSON object.
func cutJSONList(text []byte) (list CutList, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return list, false
	}
	for decoder.More() {
		key, _ := decoder.Token()
		if key != "items" {
			if decoder.Decode(&skipped{}) != nil {
				return list, false
			}
			continue
		}
		if open, _ := decoder.Token(); open != json.Delim('[') {
			return list, false
		}
		start := int(decoder.InputOffset())
		list.Items, ok = jsonValues(decoder, text)
		end := int(decoder.InputOffset())
		gap := bytes.Repeat([]byte("\n"), bytes.Count(text[start:end], []byte("\n")))
		list.Envelope = slices.Concat(text[:start], gap, text[end:])
		return list, ok
	}
	return list, false
}

// splitJSON cuts concatenated JSON, or one array, into its values. It fails on anything else.
func splitJSON(text []byte) ([]Chunk, bool) {
	trimmed := bytes.TrimLeft(text, " \t\r\n")
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if trimmed[0] == '[' {
		_, _ = decoder.Token()
	}
	values, ok := jsonValues(decoder, text)
	if trimmed[0] == '[' {
		closer, _ := decoder.Token()
		ok = ok && closer == json.Delim(']')
	}
	_, err := decoder.Token()
	return values, ok && errors.Is(err, io.EOF)
}

// skipped takes a JSON value without keeping it.
type skipped struct{ size int }

func (s *skipped) UnmarshalJSON(text []byte) error {
	s.size = len(text)
	return nil
}

// jsonValues returns the decoder's values up to the end of the current array or stream.
// It gives up at one more than maxDocuments.
func jsonValues(decoder *json.Decoder, text []byte) (values []Chunk, ok bool) {
	previous := Chunk{Line: 1}
	for decoder.More() {
		var value skipped
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		end := int(decoder.InputOffset())
		start := end - value.size
		previous = Chunk{text[start:end], previous.Line + bytes.Count(text[previous.Offset:start], []byte("\n")), start}
		if values = append(values, previous); len(values) > maxDocuments {
			return values, false
		}
	}
	return values, true
}
