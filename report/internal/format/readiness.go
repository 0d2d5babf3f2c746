package format

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/readiness"
)

func readinessHeadline(r *readiness.Result, quote func(string) string) string {
	ready := 0
	for _, v := range r.Verdicts {
		if v.Ready {
			ready++
		}
	}
	return fmt.Sprintf("Ready for %s: %d of %s.", quote(r.Profile), ready, output.Count(len(r.Verdicts), "workload"))
}

func readyWord(v readiness.Verdict) string {
	if v.Ready {
		return "ready"
	}
	return "not ready"
}

// reasons returns a verdict's reasons, and a line if it was judged by the range.
func reasons(v readiness.Verdict) []string {
	lines := slices.Clone(v.Reasons)
	if v.ByRange {
		lines = append(lines, "its history is unknown, so it is judged by the range")
	}
	return lines
}

// unreadyIn returns, for each workload, a cluster in which it is not ready. It is empty if there is only one cluster.
func unreadyIn(r *readiness.Result) map[finding.Ref]string {
	clusters := map[finding.Ref]string{}
	for _, v := range r.Verdicts {
		if !v.Ready && v.Cluster != "" {
			clusters[v.Ref()] = v.Cluster
		}
	}
	return clusters
}

// details returns a verdict's reasons, its effect, and its promotion or the cluster that holds that back.
func details(v readiness.Verdict, unready map[finding.Ref]string) []string {
	lines := reasons(v)
	if v.Effect != "" {
		lines = append(lines, "at once: "+v.Effect)
	}
	if v.Promotion != "" {
		lines = append(lines, "to promote it, "+v.Promotion)
	}
	if cluster := unready[v.Ref()]; v.Ready && cluster != "" {
		lines = append(lines, "it is not ready in "+cluster+", so promote it in this cluster alone, or wait")
	}
	return lines
}

const whereRulesGo = "Put these first under rules in the config:"

func writeReadiness(out *bufio.Writer, r *readiness.Result, screen Screen) {
	writeLine(out, screen.Painter.Paint(terminal.Bold, "READY FOR "+finding.Printable(r.Profile)))
	unready := unreadyIn(r)
	for _, v := range r.Verdicts {
		color := terminal.Yellow
		if v.Ready {
			color = terminal.Green
		}
		name := finding.Printable(inCluster(v.Cluster, v.Ref().String()))
		writeLine(out, name+gap+screen.Painter.Paint(color, readyWord(v)))
		for _, line := range details(v, unready) {
			writeLine(out, wrap(finding.Printable(line), gap, screen.Width))
		}
	}
	if r.Rules != "" {
		writeLine(out, "\n"+whereRulesGo+"\n"+strings.TrimSuffix(r.Rules, "\n"))
	}
	writeLine(out, "")
}

func writeReadinessMarkdown(out *strings.Builder, r *readiness.Result) {
	out.WriteString("\n### Readiness\n\n" + readinessHeadline(r, code) + "\n\n")
	out.WriteString("| Workload | Verdict | Why |\n|---|---|---|\n")
	unready := unreadyIn(r)
	writeRows(out, r.Verdicts, readinessBudget, func(v readiness.Verdict) string {
		lines := details(v, unready)
		for i := range lines {
			lines[i] = prose(lines[i])
		}
		return tableLine(code(inCluster(v.Cluster, v.Ref().String())), readyWord(v), strings.Join(lines, ". "))
	})
	switch {
	case len(r.Rules) > rulesBudget:
		out.WriteString("\nThe rules that promote them are too long for this; JSON has them.\n")
	case r.Rules != "":
		out.WriteString("\n" + whereRulesGo + "\n\n```yaml\n" + r.Rules + "```\n")
	}
}
