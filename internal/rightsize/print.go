package rightsize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
)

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
	return out.String() + p.Basis(finding.Printable) + "\n" + p.Summary() + "\n"
}

// Basis names the clusters, the time of each one's data, and the policy. quote escapes a name.
func (p *Plan) Basis(quote func(string) string) string {
	var clusters []string
	for _, name := range p.Clusters {
		clusters = append(clusters, quote(name)+" "+evidence.AsOf(p.Times[name], p.HistoryEnds[name]))
	}
	return "From " + strings.Join(clusters, ", ") + ". The policy is " + quote(strings.Join(p.Policies, "; or ")) + "."
}

// changeText describes a change, with its path in a chart's values if it has one.
func (o Outcome) changeText() string {
	text := o.Reason
	if o.Request.From != o.Request.To {
		text = o.Request.Text(o.Resource) + ", " + text
	}
	for _, r := range o.HPA {
		text += "; " + r.Text(r.Scaler)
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

// Summary counts the outcomes. An edited value is one change, however many builds read it.
func (p *Plan) Summary() string {
	text := fmt.Sprintf("%s in %s, %d skipped",
		output.Count(len(p.Edits()), "change"), output.Count(len(p.Files), "file"), len(p.Skipped))
	if p.WithoutVPA > 0 {
		text += fmt.Sprintf(", %s with no VPA", output.Count(p.WithoutVPA, "workload"))
	}
	if p.WithoutSource > 0 {
		text += fmt.Sprintf(", %s with no source here", output.Count(p.WithoutSource, "VPA"))
	}
	return text
}
