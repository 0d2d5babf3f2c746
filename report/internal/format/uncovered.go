package format

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// mostUncovered keeps the list to a screen. The page and JSON have them all.
const mostUncovered = 10

// uncovered is what runs with no VPA, ready to be shown.
type uncovered struct {
	Headline string
	// Rows have the owner, its pods, their cpu and their memory.
	Rows [][]string
	// Advice leads to Targets, which is YAML for the config, and may be empty.
	Advice, Targets string
}

func uncoveredOf(r *sizing.Report, most int) (shown uncovered) {
	var pods, millicores, mebibytes int64
	var targets []string
	for i, u := range r.Uncovered {
		pods, millicores, mebibytes = pods+u.Pods, millicores+u.CPU, mebibytes+u.Memory
		if i >= most {
			continue
		}
		shown.Rows = append(shown.Rows, []string{
			finding.Printable(inCluster(u.Cluster, u.Ref().String())), strconv.FormatInt(u.Pods, 10),
			evidence.Brief(cpu, u.CPU), evidence.Brief(memory, u.Memory),
		})
		for _, t := range u.Targets {
			line := fmt.Sprintf("- {apiVersion: %s, kind: %s, name: %s, namespace: %s, profile: observe}\n",
				yaml.Word(t.APIVersion), yaml.Word(t.Kind), yaml.Word(t.Name), yaml.Word(t.Namespace))
			if !slices.Contains(targets, line) {
				targets = append(targets, line)
			}
		}
	}
	shown.Headline = fmt.Sprintf("No VPA covers %s of %s, with %s of cpu and %s of memory.",
		output.Count(int(pods), "pod"), output.Count(len(r.Uncovered), "owner"),
		evidence.Brief(cpu, millicores), evidence.Brief(memory, mebibytes))
	if len(r.Uncovered) > most {
		shown.Headline += fmt.Sprintf(" The largest %d are listed; JSON has them all.", most)
	}
	if len(targets) > 0 {
		shown.Advice = "Annotate those that are in Git, and add the others to the config:"
		shown.Targets = "targets:\n" + strings.Join(targets, "")
	}
	return shown
}

func (u uncovered) write(out *bufio.Writer, screen Screen) {
	g := newGrid(
		column{title: "WITH NO VPA", minWidth: 20},
		column{title: "PODS", alignRight: true},
		column{title: "CPU", alignRight: true},
		column{title: "MEMORY", alignRight: true},
	)
	for _, row := range u.Rows {
		g.add(cell{text: row[0]}, cell{text: row[1]}, cell{text: row[2]}, cell{text: row[3]})
	}
	g.write(out, screen)
	if u.Targets != "" {
		writeLine(out, wrap(u.Advice, "", screen.Width)+"\n"+strings.TrimSuffix(u.Targets, "\n"))
	}
	writeLine(out, "")
}

func (u uncovered) writeMarkdown(out *strings.Builder) {
	out.WriteString("\n### With no VPA\n\n" + u.Headline + "\n\n| Owner | Pods | CPU | Memory |\n|---|--:|--:|--:|\n")
	writeRows(out, u.Rows, uncoveredBudget, func(row []string) string {
		return tableLine(append([]string{code(row[0])}, row[1:]...)...)
	})
	if u.Targets != "" && len(u.Targets) <= uncoveredBudget {
		out.WriteString("\n" + u.Advice + "\n\n```yaml\n" + u.Targets + "```\n")
	}
}
