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
	title string
	right bool
	// narrowest is what a column may be cut down to, or zero if it is never cut.
	narrowest int
	// optional columns go when cutting is not enough.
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
	if widths, fits := g.squeeze(natural, line); fits {
		return widths
	}
	if last := len(g.columns) - 1; g.columns[last].below {
		natural[last] = 0
		if widths, fits := g.squeeze(natural, line); fits {
			return widths
		}
	}
	for i, c := range g.columns {
		if c.optional {
			natural[i] = 0
		}
	}
	widths, _ := g.squeeze(natural, line)
	return widths
}

// squeeze takes from whichever column has the most to give.
func (g *grid) squeeze(natural []int, line int) (widths []int, fits bool) {
	widths, excess := slices.Clone(natural), -line-len(gap)
	for _, width := range widths {
		if width > 0 {
			excess += width + len(gap)
		}
	}
	for ; excess > 0; excess-- {
		giver, most := -1, 0
		for i, c := range g.columns {
			if slack := widths[i] - c.narrowest; c.narrowest > 0 && slack > most {
				giver, most = i, slack
			}
		}
		if giver < 0 {
			return widths, false
		}
		widths[giver]--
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
			if g.columns[i].right {
				text, padding = padding, text
			}
			line.WriteString(text + padding + gap)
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
	runes, head := []rune(text), (width-1)/2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
}

// wrap breaks text between words, and indents each line.
func wrap(text, indent string, width int) string {
	var out strings.Builder
	used := 0
	for word := range strings.FieldsSeq(text) {
		length := utf8.RuneCountInString(word)
		separator := " "
		if used == 0 {
			separator, used = indent, len(indent)-1
		} else if width > 0 && used+1+length > width {
			separator, used = "\n"+indent, len(indent)-1
		}
		out.WriteString(separator + word)
		used += 1 + length
	}
	return out.String()
}

// writeLine leaves errors to the writer, which keeps the first one for Flush.
func writeLine(out *bufio.Writer, line string) { _, _ = out.WriteString(line + "\n") }
