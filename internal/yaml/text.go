package yaml

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

// ToUTF8 returns text as UTF-8 with no byte order mark. UTF-16 needs its mark.
func ToUTF8(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if bytes.Equal(text, data) {
		text = slices.Clip(data) // a caller that keeps both then holds one copy
	}
	if err == nil && isText(text) {
		return text, nil
	}
	at := finding.Position{File: name, Line: 1}
	for line := range bytes.Lines(text) {
		if !isText(line) {
			break
		}
		at.Line++
	}
	return nil, finding.Errorf(at, "the text is neither UTF-8, nor UTF-16 with a byte order mark").
		WithFix("save the file as UTF-8")
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
