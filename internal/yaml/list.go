package yaml

import (
	"bytes"
	"encoding/json"
	"slices"
)

// A CutList is a document whose top-level "items" are split as text, so that they can be parsed one at a time and
// passed on without being encoded again. The split is a guess, which only holds if every part parses.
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
		if key.Value != "items" {
			continue
		}
		if l.keyLine == 0 {
			return true // JSON is cut by a parser, so there is no doubt
		}
		isEmpty := IsNull(value) && value.Value == ""
		return key.Line == firstLine+l.keyLine-1 && isEmpty && envelope.Style == 0
	}
	return false
}

// cutYAMLList finds the entries of a block sequence under a top-level "items:".
func cutYAMLList(text []byte) (list CutList, ok bool) {
	if !bytes.Contains(text, []byte("items:")) {
		return list, false
	}
	inItems := false
	end := Chunk{Offset: len(text)}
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
			list.Items = append(list.Items, line)
			if len(list.Items) > maxDocuments {
				return list, false
			}
		} else if indent <= list.Indent {
			if indent > 0 {
				return list, false
			}
			end = line
			break
		}
	}
	if len(list.Items) == 0 {
		return list, false
	}
	next := end.Offset
	for i, item := range slices.Backward(list.Items) {
		list.Items[i].Text = text[item.Offset:next]
		next = item.Offset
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
