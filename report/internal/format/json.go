package format

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// JSON writes the report whole, with every name exactly as it is.
func JSON(w io.Writer, r *sizing.Report) error {
	var text bytes.Buffer
	if err := output.WriteJSON(&text, r); err != nil {
		return err
	}
	// The encoder escapes ASCII's control characters, but terminals obey others too.
	for rest := text.Bytes(); ; {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && !strconv.IsPrint(r) })
		if i < 0 {
			_, err := w.Write(rest)
			return err
		}
		character, size := utf8.DecodeRune(rest[i:])
		escaped := rest[:i:i]
		for _, unit := range utf16.AppendRune(nil, character) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		if _, err := w.Write(escaped); err != nil {
			return err
		}
		rest = rest[i+size:]
	}
}
