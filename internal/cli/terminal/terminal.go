// Package terminal adapts output to a terminal, when there is one.
package terminal

import (
	"io"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/term"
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

// Painter colours text if it is true.
type Painter bool

// PainterFor colours on a terminal, unless NO_COLOR says not to.
func PainterFor(w io.Writer) Painter {
	return Painter(Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Paint returns text in a colour.
func (p Painter) Paint(color Color, text string) string {
	if !p || color == "" {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

// Diff returns the unified diff of two texts, which is empty if they are equal.
func (p Painter) Diff(beforeName, afterName, before, after string) string {
	var out strings.Builder
	header := 2
	for line := range strings.Lines(udiff.Unified(beforeName, afterName, before, after)) {
		color := map[byte]Color{'+': Green, '-': Red, '@': Cyan}[line[0]]
		if header--; header >= 0 {
			color = Bold
		}
		out.WriteString(p.Paint(color, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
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
