package format

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// Screen describes a terminal. The zero value is a pipe: no colours, and nothing cut.
type Screen struct {
	Width   int
	Painter terminal.Painter
}

// Table writes aligned text. The summary comes last, where a terminal leaves it in view.
func Table(w io.Writer, r *sizing.Report, screen Screen) error {
	out := bufio.NewWriter(w)
	if len(r.Containers) > 0 {
		used := legend{}
		containerGrid(r, used).write(out, screen)
		if len(used) > 0 {
			writeLine(out, wrap(used.String(), "", screen.Width))
		}
		for _, b := range breakdowns(r) {
			writeLine(out, "")
			totalGrid(strings.ToUpper(b.title), b.totals).write(out, screen)
		}
		writeLine(out, "")
	}
	if len(r.Problems) > 0 {
		writeLine(out, screen.Painter.Paint(terminal.Bold, "NOT WORKING"))
		for _, p := range r.Problems {
			reason := screen.Painter.Paint(terminal.Yellow, string(p.Reason))
			writeLine(out, finding.Printable(vpaName(p.Subject))+gap+reason)
			writeLine(out, wrap(finding.Printable(p.Message), gap, screen.Width))
		}
		writeLine(out, "")
	}
	summary := []string{headline(r), basis(r, finding.Printable)}
	if len(r.Containers) > 0 {
		summary = slices.Concat(summary, totalSentences(r, finding.Printable),
			[]string{priceNote(r, finding.Printable)})
	}
	if len(r.Uncovered) > 0 {
		shown := uncoveredOf(r, mostUncovered)
		shown.write(out, screen)
		summary = append(summary, shown.Headline)
	}
	if r.Readiness != nil {
		writeReadiness(out, r.Readiness, screen)
		summary = append(summary, readinessHeadline(r.Readiness, finding.Printable))
	}
	for _, line := range slices.Concat(summary, r.Warnings) {
		writeLine(out, wrap(finding.Printable(line), "", screen.Width))
	}
	return out.Flush()
}

func containerGrid(r *sizing.Report, used legend) *grid {
	g := newGrid(
		column{title: "WORKLOAD", minWidth: 12},
		column{title: "CONTAINER", minWidth: 9},
		column{title: "PODS", alignRight: true},
		column{title: "DAYS", alignRight: true},
		column{title: "REQUEST", alignRight: true},
		column{title: "TARGET", alignRight: true},
		column{title: "RANGE", alignRight: true, optional: true},
		column{title: "CHANGE", alignRight: true},
		column{title: "NOTE", below: true},
	)
	nameOf := workloadNamer(r)
	for _, row := range r.Containers {
		workload := nameOf(row)
		container := row.Container
		pods := replicas(row)
		days := history(row)
		for _, name := range kube.Resources {
			c := row.For(name)
			if c == nil {
				continue
			}
			request, target, span, difference := figures(name, c)
			notes := strings.Join(used.words(row, name), ",")
			g.add(
				cell{text: workload}, cell{text: container}, cell{text: pods}, cell{text: days},
				cell{text: request}, cell{text: target}, cell{text: span},
				cell{difference, colorOf(c)}, cell{notes, terminal.Yellow},
			)
			workload, container, pods, days = "", "", "", ""
		}
	}
	return g
}

func colorOf(c *sizing.Comparison) terminal.Color {
	switch {
	case c.Difference == nil || *c.Difference == 0:
		return ""
	case *c.Difference > 0:
		return terminal.Red
	}
	return terminal.Green
}

func totalGrid(title string, totals []sizing.Total) *grid {
	g := newGrid(
		column{title: title, minWidth: 9},
		column{title: "CPU SPARE", alignRight: true},
		column{title: "CPU SHORT", alignRight: true, optional: true},
		column{title: "MEMORY SPARE", alignRight: true},
		column{title: "MEMORY SHORT", alignRight: true, optional: true},
		column{title: "SPARE COST", alignRight: true},
		column{title: "REACHABLE", alignRight: true},
	)
	for _, total := range totals {
		cells := []cell{{text: totalName(total)}}
		for _, sum := range sums(total) {
			cells = append(cells, cell{text: sum})
		}
		g.add(cells...)
	}
	return g
}
