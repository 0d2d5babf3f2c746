package finding

import (
	"strconv"
	"strings"
)

// Printable spells out, as Go would, the characters that move a cursor, break a line or turn text around.
func Printable(text string) string { return printable(text, "") }

func printable(text, except string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) || strings.ContainsRune(except, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// PrintableLines is Printable for a text whose line breaks and tabs are meant.
func PrintableLines(text string) string { return printable(text, "\n\t") }
