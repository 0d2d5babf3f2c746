package rightsize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/secret"
)

// Diff returns the edits as a unified diff, which patch -p0 applies.
func (p *Plan) Diff(painter terminal.Painter, secrets *secret.Set) string {
	var out strings.Builder
	for _, d := range p.Drafts {
		out.WriteString(painter.Diff(d.Path, d.Path, string(d.Before), string(d.After), secrets))
	}
	return out.String()
}

// Explain returns each workload's outcomes, the warnings and a count.
func (p *Plan) Explain(painter terminal.Painter) string {
	type line struct {
		Outcome
		verb, text string
	}
	var lines []line
	for _, o := range p.Changes {
		lines = append(lines, line{o, painter.Paint(terminal.Green, "change"), o.changeText()})
	}
	for _, o := range p.Skipped {
		lines = append(lines, line{o, "skip  ", o.Reason})
	}
	roots := map[finding.Position]map[string]bool{}
	for _, l := range lines {
		if roots[l.position] == nil {
			roots[l.position] = map[string]bool{}
		}
		roots[l.position][l.Root] = true
	}
	slices.SortFunc(lines, func(a, b line) int {
		return cmp.Or(
			cmp.Compare(a.position.File, b.position.File),
			cmp.Compare(a.position.Line, b.position.Line),
			cmp.Compare(a.order, b.order),
		)
	})
	var out strings.Builder
	last := ""
	for _, l := range lines {
		heading := finding.Printable(l.position.String()) + ": " + painter.Paint(terminal.Bold, l.Ref().String())
		if len(roots[l.position]) > 1 {
			heading += " in " + finding.Printable(l.Root)
		}
		if heading != last {
			out.WriteString(heading + "\n")
		}
		last = heading
		text := l.text
		if l.Resource != "" {
			text = l.Container + " " + l.Resource + ": " + text
		}
		fmt.Fprintf(&out, "  %s  %s\n", l.verb, finding.Printable(text))
	}
	for _, warning := range p.Warnings {
		out.WriteString(painter.Paint(terminal.Yellow, warning) + "\n")
	}
	return out.String() + p.Summary() + "\n"
}

// changeText describes a change, with its path in a chart's values if it has one.
func (o Outcome) changeText() string {
	text := o.Reason
	if o.Request.From != o.Request.To {
		text = o.Request.Text(o.Resource) + ", " + text
	}
	path := o.Request.ValuesPath
	if path == "" && o.Limit != nil {
		path = o.Limit.ValuesPath
	}
	if path != "" {
		text += " [" + path + "]"
	}
	return text
}

// Summary counts the outcomes.
func (p *Plan) Summary() string {
	text := fmt.Sprintf("%s in %s, %d skipped",
		output.Count(len(p.Changes), "change"), output.Count(len(p.Drafts), "file"), len(p.Skipped))
	if p.WithoutVPA > 0 {
		text += fmt.Sprintf(", %s with no VPA", output.Count(p.WithoutVPA, "workload"))
	}
	if p.WithoutSource > 0 {
		text += fmt.Sprintf(", %s with no source here", output.Count(p.WithoutSource, "VPA"))
	}
	return text
}
