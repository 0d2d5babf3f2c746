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
	for _, e := range p.Edits {
		out.WriteString(painter.Diff(e.Path, e.Path, e.Before, e.After))
	}
	return out.String()
}

// Explain returns each workload's outcomes, the warnings and a count.
func (p *Plan) Explain(painter terminal.Painter) string {
	outcomes := slices.SortedStableFunc(slices.Values(p.Outcomes), func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line), cmp.Compare(a.Workload.String(), b.Workload.String()))
	})
	var out strings.Builder
	changes := 0
	for i, o := range outcomes {
		if i == 0 || o.Workload != outcomes[i-1].Workload || o.Position != outcomes[i-1].Position {
			fmt.Fprintf(&out, "%s: %s\n", finding.Printable(o.Position.String()), painter.Paint(terminal.Bold, o.Workload.String()))
		}
		verb := "skip  "
		if o.Changed {
			verb, changes = painter.Paint(terminal.Green, "change"), changes+1
		}
		fmt.Fprintf(&out, "  %s  %s\n", verb, finding.Printable(strings.TrimPrefix(o.Subject+": "+o.Text, ": ")))
	}
	for _, warning := range p.Warnings {
		out.WriteString(painter.Paint(terminal.Yellow, warning.String()) + "\n")
	}
	fmt.Fprintf(&out, "%s in %s, %d skipped", output.Count(changes, "change"), output.Count(len(p.Edits), "file"), len(outcomes)-changes)
	if p.WithoutVPA > 0 {
		fmt.Fprintf(&out, ", %s with no VPA", output.Count(p.WithoutVPA, "workload"))
	}
	if p.WithoutSource > 0 {
		fmt.Fprintf(&out, ", %s with no source here", output.Count(p.WithoutSource, "VPA"))
	}
	return out.String() + "\n"
}
