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

// Explain returns a line for each edited value and for each cause of a skip, the warnings and a count.
func (p *Plan) Explain(painter terminal.Painter) string {
	var out strings.Builder
	edits := p.Edits()
	slices.SortStableFunc(edits, func(a, b Edit) int {
		one, other := a[0].Step(), b[0].Step()
		return cmp.Or(cmp.Compare(one.File, other.File), cmp.Compare(one.Line, other.Line))
	})
	for _, e := range edits {
		o := e.Decisive()
		at := finding.Position{File: o.Step().File, Line: o.Step().Line}
		fmt.Fprintf(&out, "%s: %s %s\n", finding.Printable(at.String()), painter.Paint(terminal.Green, "change:"),
			finding.Printable(o.Ref().String()+": "+e.brief()))
	}
	var skips finding.List
	for _, o := range p.Open() {
		skip := finding.Finding{Severity: "skip", Check: string(o.Code), Object: o.Ref(), Position: o.position,
			Message: o.Reason}
		if o.Resource != "" {
			skip.Part = o.Container + " " + o.Resource
		}
		skips = append(skips, skip)
	}
	for _, line := range skips.Folded(p.Clusters...) {
		out.WriteString(line + "\n")
	}
	var names []string
	for _, s := range p.Uncovered {
		names = append(names, s.Ref().String())
	}
	if names != nil {
		fmt.Fprintf(&out, "skip: with no VPA: %s; deploy one for each, or use --prometheus\n",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
	}
	return out.String() + p.ending(painter, p.FoldedWarnings())
}

func (e Edit) brief() string {
	o := e.Decisive()
	var steps []string
	if o.Request.From != o.Request.To {
		steps = append(steps, o.Request.Text(o.Resource))
	}
	if o.Limit != nil {
		steps = append(steps, "limit "+o.Limit.Text(o.Resource))
	}
	for _, r := range o.HPA {
		if r.From != r.To {
			steps = append(steps, fmt.Sprintf("scaling at %d%% → %d%%", r.From, r.To))
		}
	}
	text := o.Container + " " + o.Resource + " " + strings.Join(steps, ", ")
	if len(e) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(e)-1)
	}
	return text
}

func (p *Plan) ending(painter terminal.Painter, warnings []string) (text string) {
	for _, warning := range warnings {
		text += painter.Paint(terminal.Yellow, warning) + "\n"
	}
	return text + p.Basis(finding.Printable) + "\n" + p.Summary() + "\n"
}

// ExplainAll has each outcome of each workload, with how it came about.
func (p *Plan) ExplainAll(painter terminal.Painter) string {
	type line struct {
		Outcome
		verb, text string
	}
	var lines []line
	for _, o := range p.Changes {
		lines = append(lines, line{o, painter.Paint(terminal.Green, "change"), o.changeText()})
	}
	for _, o := range p.Skipped {
		verb := "skip  "
		if o.Code.IsContent() {
			verb = "keep  "
		}
		lines = append(lines, line{o, verb, o.Reason})
	}
	for _, s := range p.Uncovered {
		lines = append(lines, line{Outcome{Subject: s}, "skip  ", "it has no VPA"})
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
	return out.String() + p.ending(painter, p.Warnings)
}

// Basis names the clusters, the time of each one's data, and the policy. quote escapes a name.
func (p *Plan) Basis(quote func(string) string) string {
	var clusters []evidence.Dated
	for _, name := range p.Clusters {
		clusters = append(clusters, evidence.Dated{Cluster: name, At: p.Times[name], HistoryEnd: p.HistoryEnds[name]})
	}
	return evidence.Basis(clusters, strings.Join(p.Policies, "; or "), quote)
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
	open := len(p.Open())
	text := output.Count(len(p.Edits()), "change") + " in " + output.Count(len(p.Files), "file")
	if right := len(p.Skipped) - open; right > 0 {
		text += fmt.Sprintf(", %d already right", right)
	}
	text += fmt.Sprintf(", %d skipped", open)
	if p.WithoutVPA > 0 {
		text += fmt.Sprintf(", %s with no VPA", output.Count(p.WithoutVPA, "workload"))
	}
	if p.WithoutSource > 0 {
		text += fmt.Sprintf(", %s with no source here", output.Count(p.WithoutSource, "VPA"))
	}
	return text
}
