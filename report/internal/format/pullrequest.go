package format

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/rightsize"
)

// A pull request's description holds 65,536 characters. These are the shares of its parts.
const (
	changeBudget  = 40_000
	skipBudget    = 17_000
	warningBudget = 5_000
)

// PullRequest describes a plan's changes, for a pull request. Long tables end early, and say so.
func PullRequest(w io.Writer, p *rightsize.Plan) error {
	var out strings.Builder
	nameOf := outcomeNamer(p)
	fmt.Fprintf(&out, "## Right-size requests\n\n%s. %.1500s\n", p.Summary(), p.Basis(code))
	if len(p.Changes) > 0 {
		fmt.Fprintf(&out, "\n**%s** A saving is made only once the cluster shrinks.\n", costSentence(p.Cost))
		out.WriteString("\n| Workload | Container | Request | Limit | A month | Evidence | How |\n")
		out.WriteString("|---|---|---|---|--:|---|---|\n")
		writeRows(&out, p.Changes, changeBudget, func(o rightsize.Outcome) string { return changeLine(nameOf(o), o) })
	}
	if len(p.Warnings) > 0 {
		out.WriteString("\n### Warnings\n\n")
		writeRows(&out, p.Warnings, warningBudget, func(warning string) string { return "- " + code(warning) + "\n" })
	}
	if len(p.Skipped) > 0 {
		fmt.Fprintf(&out, "\n<details><summary>%d skipped</summary>\n\n", len(p.Skipped))
		out.WriteString("| Workload | Container | Resource | Why |\n|---|---|---|---|\n")
		writeRows(&out, p.Skipped, skipBudget, func(o rightsize.Outcome) string {
			return tableLine(nameOf(o), code(o.Container), o.Resource, prose(o.Reason))
		})
		out.WriteString("\n</details>\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func costSentence(cost rightsize.Cost) string {
	direction := "less"
	if cost.Monthly > 0 {
		direction = "more"
	}
	basis := "by the config's prices"
	if cost.Estimated {
		basis = "an estimate by default prices"
	}
	currency := prose(fmt.Sprintf("%.20s", cost.Currency))
	return fmt.Sprintf("The requests cost %.2f %s %s a month, %s.", math.Abs(cost.Monthly), currency, direction, basis)
}

// outcomeNamer adds the root to a workload's name where several have that name.
func outcomeNamer(p *rightsize.Plan) func(rightsize.Outcome) string {
	roots := map[finding.Ref]string{}
	shared := map[finding.Ref]bool{}
	for _, o := range slices.Concat(p.Changes, p.Skipped) {
		if root, seen := roots[o.Ref()]; seen && root != o.Root {
			shared[o.Ref()] = true
		}
		roots[o.Ref()] = o.Root
	}
	return func(o rightsize.Outcome) string {
		if shared[o.Ref()] {
			return code(o.Ref().String()) + " in " + code(o.Root)
		}
		return code(o.Ref().String())
	}
}

func changeLine(workload string, o rightsize.Outcome) string {
	limit := ""
	if o.Limit != nil {
		limit = o.Limit.Text(o.Resource)
	}
	name := corev1.ResourceName(o.Resource)
	var figures []string
	for _, e := range o.Evidence {
		history := "history unknown"
		if e.HistoryDays != nil {
			history = fmt.Sprint(*e.HistoryDays, " days")
		}
		if e.Peak > 0 && name == corev1.ResourceMemory {
			history = "peak " + evidence.Text(name, e.Peak) + ", " + history
		}
		figures = append(figures, fmt.Sprintf("%s: target %s, range %s to %s, %s, %s", code(e.Cluster),
			evidence.Text(name, e.Target), evidence.Text(name, e.LowerBound), evidence.Text(name, e.UpperBound),
			history, output.Count(int(e.Pods), "pod")))
	}
	return tableLine(workload, code(o.Container), o.Resource+" "+o.Request.Text(o.Resource), limit,
		fmt.Sprintf("%+.2f", o.MonthlyCost), strings.Join(figures, "; "), prose(o.Reason))
}
