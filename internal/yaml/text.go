package yaml

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/vpagen/vpagen/internal/finding"
)

var byteOrderMark = []byte("\uFEFF")

// ReadAll reads a stream of at most limit bytes. A larger file is refused unread.
func ReadAll(r io.Reader, name string, limit int) ([]byte, error) {
	if buffer, ok := r.(*bytes.Buffer); ok && buffer.Len() <= limit {
		return buffer.Next(buffer.Len()), nil // spares a copy
	}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
			return nil, inputTooLarge(name)
		} else if err == nil && info.IsDir() {
			return nil, finding.Errorf(finding.Position{File: name}, "this is a folder").WithFix("name a file in it")
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > limit {
		return nil, inputTooLarge(name)
	}
	return data, nil
}

// ToUTF8 returns text saved as UTF-8 or UTF-16 as UTF-8 with no byte order mark.
func ToUTF8(name string, data []byte) ([]byte, error) {
	if order, wide := utf16Order(data); wide {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return nil, finding.Errorf(finding.Position{File: name}, "the UTF-16 text is cut short").
				WithFix("save the file again, as UTF-8")
		}
		data = decoded
	}
	data = bytes.TrimPrefix(data, byteOrderMark)
	if utf8.Valid(data) {
		return data, nil
	}
	at := finding.Position{File: name, Line: 1}
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) {
			break
		}
		at.Line++
	}
	return nil, finding.Errorf(at, "the text is neither UTF-8 nor UTF-16").WithFix("save the file as UTF-8")
}

// utf16Order detects UTF-16 by the byte order mark, or by the zero byte of a first ASCII character.
func utf16Order(data []byte) (order unicode.Endianness, wide bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}
