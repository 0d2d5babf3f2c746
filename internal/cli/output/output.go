// Package output writes text and JSON for the programs and the report. It knows no command line.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/vpagen/vpagen/internal/finding"
)

// WriteJSON writes a value as indented JSON.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Count returns "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Printf writes a line for a person. There is nobody to tell if that fails.
func Printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// PrintFindings writes one line for each finding.
func PrintFindings(w io.Writer, findings []finding.Finding) {
	if len(findings) > 0 {
		Printf(w, "%s\n", finding.List(findings).Error())
	}
}
