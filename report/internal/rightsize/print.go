package rightsize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
)

// Diff returns the edits as a unified diff, which patch -p0 applies.
func (p *Plan) Diff(painter terminal.Painter) string {
	var out strings.Builder
	for _, d := range p.Drafts {
		out.WriteString(painter.Diff(d.Path, d.Path, string(d.Before), string(d.After)))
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
	roots := map[finding.Position]map[string]bool{}
	for _, o := range p.Changes {
		text := o.Request.Text(o.Resource) + ", " + o.Reason
		if o.Request.From == o.Request.To {
			text = o.Reason
		}
		if path := cmp.Or(o.Request.ValuesPath, cmp.Or(o.Limit, &Step{}).ValuesPath); path != "" {
			text += " [" + path + "]"
		}
		lines = append(lines, line{o, painter.Paint(terminal.Green, "change"), text})
	}
	for _, o := range p.Skipped {
		lines = append(lines, line{o, "skip  ", o.Reason})
	}
	for _, l := range lines {
		if roots[l.position] == nil {
			roots[l.position] = map[string]bool{}
		}
		roots[l.position][l.Root] = true
	}
	slices.SortFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(a.position.File, b.position.File), cmp.Compare(a.position.Line, b.position.Line), cmp.Compare(a.order, b.order))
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
		fmt.Fprintf(&out, "  %s  %s\n", l.verb, finding.Printable(strings.TrimPrefix(l.Container+" "+l.Resource+": "+l.text, " : ")))
	}
	for _, warning := range p.Warnings {
		out.WriteString(painter.Paint(terminal.Yellow, warning) + "\n")
	}
	return out.String() + p.Summary() + "\n"
}

// Summary counts the outcomes.
func (p *Plan) Summary() string {
	text := fmt.Sprintf("%s in %s, %d skipped", output.Count(len(p.Changes), "change"), output.Count(len(p.Drafts), "file"), len(p.Skipped))
	if p.WithoutVPA > 0 {
		text += fmt.Sprintf(", %s with no VPA", output.Count(p.WithoutVPA, "workload"))
	}
	if p.WithoutSource > 0 {
		text += fmt.Sprintf(", %s with no source here", output.Count(p.WithoutSource, "VPA"))
	}
	return text
}
