// Package terminal adapts output to a terminal, when there is one.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/secret"
)

// Is reports whether a reader or writer is a terminal.
func Is[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Width returns a terminal's columns, or zero if w is none.
func Width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Color is an ANSI graphics code.
type Color string

// The colours in use.
const (
	Bold   Color = "1"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
)

// Painter adapts text to where it goes. Its zero value is for a file or a pipe.
type Painter struct{ Terminal, Colors bool }

// PainterFor colours on a terminal, unless NO_COLOR says not to.
func PainterFor(w io.Writer) Painter {
	return Painter{Is(w), Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Paint returns text in a colour.
func (p Painter) Paint(color Color, text string) string {
	if !p.Colors || color == "" {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

// Diff returns the unified diff of two texts, which is empty if they are equal. secrets may be nil.
func (p Painter) Diff(beforeName, afterName, before, after string, secrets *secret.Set) string {
	var out strings.Builder
	headerLines := 2
	for line := range strings.Lines(secrets.Diff(quoteName(beforeName), quoteName(afterName), before, after)) {
		color := map[byte]Color{'+': Green, '-': Red, '@': Cyan}[line[0]]
		if headerLines > 0 {
			headerLines--
			color = Bold
		}
		line = strings.TrimSuffix(line, "\n")
		// Elsewhere the lines must stay exact, for patch.
		if p.Terminal {
			line = finding.PrintableLines(strings.TrimSuffix(line, "\r"))
		}
		out.WriteString(p.Paint(color, line) + "\n")
	}
	return out.String()
}

// quoteName writes a file's name as Git does if it has a character that is not printable. patch reads that too.
func quoteName(name string) string {
	if finding.Printable(name) == name {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// IsPiped reports whether a reader is a pipe or a file, and not a terminal or the null device.
func IsPiped(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}
