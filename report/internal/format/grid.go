package format

import (
	"bufio"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
)

const gap = "  "

type column struct {
	title      string
	alignRight bool
	// minWidth is what a column may be cut down to, or zero if it is never cut.
	minWidth int
	// An optional column is dropped when cutting is not enough.
	optional bool
	// below lets the last column's text go on a line of its own, if that is what makes the others fit.
	below bool
}

type cell struct {
	text  string
	color terminal.Color
}

// A grid is a table of aligned text.
type grid struct {
	columns []column
	rows    [][]cell
}

func newGrid(columns ...column) *grid {
	header := make([]cell, len(columns))
	for i, c := range columns {
		header[i] = cell{c.title, terminal.Bold}
	}
	return &grid{columns, [][]cell{header}}
}

func (g *grid) add(cells ...cell) {
	for i := range cells {
		cells[i].text = finding.Printable(cells[i].text)
	}
	g.rows = append(g.rows, cells)
}

// widths fits the columns into a line, where zero means any length. A column of no width is left out.
func (g *grid) widths(line int) []int {
	natural := make([]int, len(g.columns))
	for _, row := range g.rows {
		for i, c := range row {
			natural[i] = max(natural[i], utf8.RuneCountInString(c.text))
		}
	}
	if line == 0 {
		return natural
	}
	if widths, fits := g.shrink(natural, line); fits {
		return widths
	}
	if last := len(g.columns) - 1; g.columns[last].below {
		natural[last] = 0
		if widths, fits := g.shrink(natural, line); fits {
			return widths
		}
	}
	for i, c := range g.columns {
		if c.optional {
			natural[i] = 0
		}
	}
	widths, _ := g.shrink(natural, line)
	return widths
}

// shrink narrows the columns one character at a time, always the one that is furthest above its minWidth.
func (g *grid) shrink(natural []int, line int) (widths []int, fits bool) {
	widths = slices.Clone(natural)
	excess := -line - len(gap) // there is no gap after the last column
	for _, width := range widths {
		if width > 0 {
			excess += width + len(gap)
		}
	}
	for ; excess > 0; excess-- {
		widest, mostSlack := -1, 0
		for i, c := range g.columns {
			if slack := widths[i] - c.minWidth; c.minWidth > 0 && slack > mostSlack {
				widest, mostSlack = i, slack
			}
		}
		if widest < 0 {
			return widths, false
		}
		widths[widest]--
	}
	return widths, true
}

func (g *grid) write(out *bufio.Writer, screen Screen) {
	widths := g.widths(screen.Width)
	for n, row := range g.rows {
		var line strings.Builder
		for i, c := range row {
			if widths[i] == 0 {
				continue
			}
			text := shorten(c.text, widths[i])
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text))
			if text != "" {
				text = screen.Painter.Paint(c.color, text)
			}
			if g.columns[i].alignRight {
				line.WriteString(padding + text + gap)
			} else {
				line.WriteString(text + padding + gap)
			}
		}
		writeLine(out, strings.TrimRight(line.String(), " "))
		if last := len(row) - 1; n > 0 && g.columns[last].below && widths[last] == 0 && row[last].text != "" {
			writeLine(out, gap+screen.Painter.Paint(row[last].color, row[last].text))
		}
	}
}

// shorten cuts the middle out, since names tend to differ at their ends.
func shorten(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	runes := []rune(text)
	head := (width - 1) / 2
	tail := width - 1 - head
	return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
}

// wrap breaks text between words, and indents each line.
func wrap(text, indent string, width int) string {
	var out strings.Builder
	used := 0
	for word := range strings.FieldsSeq(text) {
		length := utf8.RuneCountInString(word)
		separator := " "
		if used == 0 {
			separator = indent
			used = len(indent) - 1
		} else if width > 0 && used+1+length > width {
			separator = "\n" + indent
			used = len(indent) - 1
		}
		out.WriteString(separator + word)
		used += 1 + length
	}
	return out.String()
}

// writeLine leaves errors to the writer, which keeps the first one for Flush.
func writeLine(out *bufio.Writer, line string) { _, _ = out.WriteString(line + "\n") }
