package format

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/rightsize"
)

// A pull request's description holds 65,536 characters. These are the shares of its parts; the edits have four tables.
const (
	editBudget    = 11_000
	skipBudget    = 12_000
	warningBudget = 5_000
)

// PullRequest describes a plan's changes, for a pull request. Long tables end early, and say so.
func PullRequest(w io.Writer, p *rightsize.Plan) error {
	var out strings.Builder
	nameOf := outcomeNamer(p)
	fmt.Fprintf(&out, "## Right-size requests\n\n%s.\n", p.Summary())
	if len(p.Changes) > 0 {
		fmt.Fprintf(&out, "\n**%s** That is the net of raises and cuts, without the pods that a VPA has resized, and "+
			"jobs with no history. %s\n",
			costSentence(p.Cost), onlyOnceItShrinks)
	}
	edits := p.Edits()
	cuts := slices.DeleteFunc(slices.Clone(edits), rightsize.Edit.IsRaise)
	writeEdits(&out, p, "Raises, for safety", edits[:len(edits)-len(cuts)], nameOf)
	writeEdits(&out, p, "Savings", cuts, nameOf)
	if slices.ContainsFunc(edits, isReplayed) {
		out.WriteString("\nA replay holds the history against today's request, and then the new one. It counts the " +
			"minutes of each pod for cpu, and the hours for memory.\n")
	}
	if len(p.Warnings) > 0 {
		out.WriteString("\n### Warnings\n\n")
		writeRows(&out, p.FoldedWarnings(), warningBudget,
			func(line string) string { return "- " + prose(line) + "\n" })
	}
	writeSkips(&out, p, nameOf)
	fmt.Fprintf(&out, "\n%.1500s\n", p.Basis(code))
	_, err := io.WriteString(w, out.String())
	return err
}

// firstRows is as many as a reviewer sees of each table before unfolding the rest.
const firstRows = 15

func writeEdits(out *strings.Builder, p *rightsize.Plan, title string, edits []rightsize.Edit, nameOf namer) {
	if len(edits) == 0 {
		return
	}
	head := "| Workload | Request | Limit | A month | Why | File |\n|---|---|---|--:|---|---|\n"
	line := func(e rightsize.Edit) string { return tableLine(editCells(p, e, nameOf)...) }
	if slices.ContainsFunc(edits, isReplayed) {
		head = "| Workload | Request | Limit | A month | Replay | Why | File |\n|---|---|---|--:|---|---|---|\n"
		line = func(e rightsize.Edit) string {
			return tableLine(slices.Insert(editCells(p, e, nameOf), 4, replayText(e))...)
		}
	}
	first, rest := edits[:min(len(edits), firstRows)], edits[min(len(edits), firstRows):]
	fmt.Fprintf(out, "\n### %s\n\n%s", title, head)
	writeRows(out, first, editBudget, line)
	if len(rest) > 0 {
		fmt.Fprintf(out, "\n<details><summary>%d smaller ones</summary>\n\n%s", len(rest), head)
		writeRows(out, rest, editBudget, line)
		out.WriteString("\n</details>\n")
	}
}

func writeSkips(out *strings.Builder, p *rightsize.Plan, nameOf namer) {
	open := p.Open()
	for _, s := range p.Uncovered {
		open = append(open, rightsize.Outcome{Subject: s})
	}
	if len(open) == 0 {
		return
	}
	out.WriteString("\n<details><summary>What is skipped, and why</summary>\n\n" +
		"| Workload | Container | Resource | Why |\n|---|---|---|---|\n")
	writeRows(out, open, skipBudget, func(o rightsize.Outcome) string {
		return tableLine(nameOf(o), code(o.Container), o.Resource, cmp.Or(p.Why(o, inMarkdown), "it has no VPA"))
	})
	out.WriteString("\n</details>\n")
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

type namer func(rightsize.Outcome) string

// outcomeNamer adds the root to a workload's name where several have that name.
func outcomeNamer(p *rightsize.Plan) namer {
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

func isReplayed(e rightsize.Edit) bool { return replayText(e) != "" }

// replayText shows the container that fares worst with the new value.
func replayText(e rightsize.Edit) string {
	var worst *evidence.Replay
	for _, o := range e {
		if r := o.Replay; r != nil && (worst == nil || cmp.Or(cmp.Compare(r.To.OverPercent, worst.To.OverPercent),
			cmp.Compare(r.To.PeakPercent, worst.To.PeakPercent)) > 0) {
			worst = r
		}
	}
	return describeReplay(corev1.ResourceName(e[0].Resource), worst)
}

// editCells show the change whose need decided the value.
func editCells(p *rightsize.Plan, e rightsize.Edit, nameOf namer) []string {
	o := e.Decisive()
	who := nameOf(o) + " " + code(o.Container)
	others := len(e) - 1
	limit := ""
	why := []string{p.Why(o, inMarkdown)}
	if i := slices.IndexFunc(e, func(other rightsize.Outcome) bool { return other.Ref() != o.Ref() }); i >= 0 {
		who, others = who+", "+code(e[i].Ref().String()), others-1
	}
	if others > 0 {
		who += fmt.Sprintf(", and %d more", others)
	}
	if o.Limit != nil {
		limit = o.Limit.Text(o.Resource)
	}
	if len(o.Evidence) > 0 {
		// The last is Prometheus's, if there is one.
		if days := o.Evidence[len(o.Evidence)-1].HistoryDays; days != nil {
			why = append(why, fmt.Sprint(*days, " days"))
		} else {
			why = append(why, "history unknown")
		}
	}
	files := []string{code(finding.Position{File: o.Step().File, Line: o.Step().Line}.String())}
	if o.Limit != nil && o.Limit.File != "" && o.Limit.File != o.Step().File {
		files = append(files, code(finding.Position{File: o.Limit.File, Line: o.Limit.Line}.String()))
	}
	cost := "–"
	if e.MonthlyCost() != 0 {
		cost = fmt.Sprintf("%+.2f", e.MonthlyCost())
	}
	for _, r := range o.HPA {
		why = append(why, r.Text(code(r.Scaler)))
		if r.File != "" {
			files = append(files, code(finding.Position{File: r.File, Line: r.Line}.String()))
		}
	}
	return []string{who, o.Resource + " " + o.Request.Text(o.Resource), limit, cost,
		strings.Join(why, "; "), strings.Join(files, ", ")}
}
