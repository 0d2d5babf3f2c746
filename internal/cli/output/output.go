// Package output writes text and JSON for the programs and the report. It knows no command line.
package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vpagen/vpagen/internal/finding"
)

// Count returns "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Printf writes a line for a person. There is nobody to tell if that fails.
func Printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// PrintFindings writes one line for each cause.
func PrintFindings(w io.Writer, findings finding.List) {
	for _, line := range findings.Folded() {
		Printf(w, "%s\n", line)
	}
}

// WriteJSON writes a value as indented JSON, with every string exactly as it is.
func WriteJSON[T any](w io.Writer, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder escapes ASCII's control characters, but terminals obey others too.
	var escaped []byte
	for rest := text.Bytes(); ; {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && !strconv.IsPrint(r) })
		if i < 0 {
			_, err := io.Copy(w, io.MultiReader(bytes.NewReader(escaped), bytes.NewReader(rest)))
			return err
		}
		character, size := utf8.DecodeRune(rest[i:])
		escaped = append(escaped, rest[:i]...)
		for _, unit := range utf16.AppendRune(nil, character) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		rest = rest[i+size:]
	}
}

// WriteTable writes rows in aligned columns. Whatever a cell holds stays text.
func WriteTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = finding.Printable(cell)
		}
		Printf(table, "%s\n", strings.Join(cells, "\t"))
	}
	return table.Flush()
}
