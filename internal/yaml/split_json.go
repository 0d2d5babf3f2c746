package yaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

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
		line := previous.Line + bytes.Count(text[previous.Offset:start], []byte("\n"))
		previous = Chunk{Text: text[start:end], Line: line, Offset: start}
		values = append(values, previous)
		if len(values) > maxDocuments {
			return values, false
		}
	}
	return values, true
}
