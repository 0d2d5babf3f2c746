package format

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// A comment on GitHub holds 65,536 characters. These are the shares of the tables.
const (
	containerBudget = 21_000
	problemBudget   = 8_000
	totalBudget     = 3_000
	readinessBudget = 13_000
	rulesBudget     = 3_000
	uncoveredBudget = 1_500
	caveatBudget    = 1_500
)

// Markdown writes a comment for a pull request. Long tables end early, and say so.
func Markdown(w io.Writer, r *sizing.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## VPA recommendations\n\n%s %.1500s\n", headline(r), basis(r, code))
	writeRows(&out, r.Warnings, caveatBudget, func(warning string) string { return "\n" + prose(warning) + "\n" })
	if len(r.Containers) > 0 {
		fmt.Fprintf(&out, "\n- %s\n\n%s\n", strings.Join(totalSentences(r, prose), "\n- "), priceNote(r, prose))
		used := legend{}
		nameOf := workloadNamer(r)
		out.WriteString("\n| Workload | Container | Pods | Days | Request | Target | Range | Change | Note |\n")
		out.WriteString("|---|---|--:|--:|--:|--:|--:|--:|---|\n")
		writeRows(&out, r.Containers, containerBudget, func(row sizing.Row) string {
			return containerLines(nameOf(row), row, used)
		})
		if len(used) > 0 {
			fmt.Fprintf(&out, "\n%s\n", used)
		}
		for _, b := range breakdowns(r) {
			writeTotals(&out, prose(b.title), b.totals)
		}
	}
	if r.Readiness != nil {
		writeReadinessMarkdown(&out, r.Readiness)
	}
	if len(r.Problems) > 0 {
		out.WriteString("\n### Not working\n\n| VPA | Reason | Why |\n|---|---|---|\n")
		writeRows(&out, r.Problems, problemBudget, func(p sizing.Problem) string {
			return tableLine(code(vpaName(p.Subject)), string(p.Reason), prose(p.Message))
		})
	}
	if len(r.Uncovered) > 0 {
		uncoveredOf(r, mostUncovered).writeMarkdown(&out)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func containerLines(workload string, row sizing.Row, used legend) string {
	var lines strings.Builder
	workload = code(workload)
	container := code(row.Container)
	pods := replicas(row)
	days := history(row)
	for _, name := range kube.Resources {
		if c := row.For(name); c != nil {
			request, target, span, difference := figures(name, c)
			notes := strings.Join(used.words(row, name), ", ")
			lines.WriteString(tableLine(workload, container, pods, days, request, target, span, difference, notes))
			workload, container, pods, days = "", "", "", ""
		}
	}
	return lines.String()
}

func writeTotals(out *strings.Builder, title string, totals []sizing.Total) {
	fmt.Fprintf(out, "\n| %s | CPU spare | CPU short | Memory spare | Memory short | Spare cost | Reachable |\n", title)
	out.WriteString("|---|--:|--:|--:|--:|--:|--:|\n")
	writeRows(out, totals, totalBudget, func(t sizing.Total) string {
		return tableLine(append([]string{code(totalName(t))}, sums(t)...)...)
	})
}

// writeRows stops once the rows have used up the budget, in bytes, and says how many are left.
func writeRows[Row any](out *strings.Builder, rows []Row, budget int, linesOf func(Row) string) {
	for i, row := range rows {
		lines := linesOf(row)
		budget -= len(lines)
		if budget < 0 {
			fmt.Fprintf(out, "\n%d more are left out; JSON has them all.\n", len(rows)-i)
			return
		}
		out.WriteString(lines)
	}
}

func tableLine(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// Parsers disagree on how to escape these in a code span in a table, so they are spelled out.
var spanBreakers = strings.NewReplacer("|", `\x7c`, "`", `\x60`)

// code puts text in a code span, where links, mentions and HTML all mean nothing.
func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + spanBreakers.Replace(finding.Printable(text)) + "`"
}

// plainWord has no markup in it, nor a sign of a name. A link needs a dot or a colon before more, as does an emoji.
var plainWord = regexp.MustCompile(`^\(?([A-Za-z]+(-[A-Za-z]+)?('s)?|[\d.,]*\d[A-Za-z%]*|→)?[,;:.)]*$`)

// prose puts the words that are not plain into code spans.
func prose(text string) string {
	words := strings.Split(finding.Printable(text), " ")
	for i, word := range words {
		if !plainWord.MatchString(word) {
			name := strings.TrimRight(word, ",;:")
			words[i] = code(name) + word[len(name):]
		}
	}
	return strings.Join(words, " ")
}

var inMarkdown = rightsize.Style{Name: code, Text: prose}
