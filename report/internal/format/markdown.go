package format

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// A comment on GitHub holds 65,536 characters. These are the shares of the tables.
const (
	containerBudget = 36_000
	problemBudget   = 14_000
	totalBudget     = 5_000
)

// Markdown writes a comment for a pull request. Long tables end early, and say so.
func Markdown(w io.Writer, r *sizing.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## VPA recommendations\n\n%s\n", headline(r))
	if len(r.Containers) > 0 {
		fmt.Fprintf(&out, "\n**%s**\n", verdict(r.Total))
		used, nameOf := legend{}, workloadNamer(r)
		out.WriteString("\n| Workload | Container | Pods | Request | Target | Range | Change | Note |\n|---|---|--:|--:|--:|--:|--:|---|\n")
		writeRows(&out, r.Containers, containerBudget, func(row sizing.Row) string { return containerLines(nameOf(row), row, used) })
		if len(used) > 0 {
			fmt.Fprintf(&out, "\n%s\n", used)
		}
		writeTotals(&out, "Namespace", r.Namespaces)
		writeTotals(&out, "Profile", r.Profiles)
	}
	if len(r.Problems) > 0 {
		out.WriteString("\n### Not working\n\n| VPA | Reason | Why |\n|---|---|---|\n")
		writeRows(&out, r.Problems, problemBudget, func(p sizing.Problem) string {
			return tableLine(code(inCluster(p.Subject, p.Namespace+"/"+p.VPA)), string(p.Reason), prose(p.Message))
		})
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func containerLines(workload string, row sizing.Row, used legend) string {
	var lines strings.Builder
	workload, container, pods := code(workload), code(row.Container), replicas(row)
	for _, name := range kube.Resources {
		if c := row.For(name); c != nil {
			request, target, span, difference := figures(name, c)
			lines.WriteString(tableLine(workload, container, pods, request, target, span, difference, used.note(c)))
			workload, container, pods = "", "", ""
		}
	}
	return lines.String()
}

func writeTotals(out *strings.Builder, title string, totals []sizing.Total) {
	fmt.Fprintf(out, "\n| %s | CPU spare | CPU short | Memory spare | Memory short |\n|---|--:|--:|--:|--:|\n", title)
	writeRows(out, totals, totalBudget, func(t sizing.Total) string {
		return tableLine(append([]string{code(totalName(t))}, sums(t)...)...)
	})
}

func writeRows[Row any](out *strings.Builder, rows []Row, budget int, linesOf func(Row) string) {
	for i, row := range rows {
		lines := linesOf(row)
		if budget -= len(lines); budget < 0 {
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

// Links need a dot or a colon, and emoji a colon before a letter.
var inert = regexp.MustCompile(`^([A-Za-z0-9 ,;'/%→-]|: |\d\.\d+ )*$`)

func prose(text string) string {
	if inert.MatchString(text) {
		return text
	}
	return code(text)
}
