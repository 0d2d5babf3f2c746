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

const byRange = "its history is unknown, so it is judged by the range"

func readinessHeadline(s *readiness.Survey, quote func(string) string) string {
	ready := len(slices.DeleteFunc(slices.Clone(s.Verdicts), func(v readiness.Verdict) bool { return !v.Ready }))
	return fmt.Sprintf("Ready for %s: %d of %s.", quote(s.Profile), ready, output.Count(len(s.Verdicts), "workload"))
}

func readyWord(v readiness.Verdict) string {
	if v.Ready {
		return "ready"
	}
	return "not ready"
}

// details returns a verdict's reasons, and what else there is to say of it.
func details(v readiness.Verdict) []string {
	lines := append(slices.Clone(v.Reasons), when(v.ByRange, byRange), when(v.Effect != "", "at once: %s", v.Effect), when(v.Promotion != "", "to promote it, %s", v.Promotion))
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

const whereRulesGo = "Put these first under rules in the config:"

func writeReadiness(out *bufio.Writer, s *readiness.Survey, screen Screen) {
	writeLine(out, screen.Painter.Paint(terminal.Bold, "READY FOR "+finding.Printable(s.Profile)))
	for _, v := range s.Verdicts {
		color := terminal.Yellow
		if v.Ready {
			color = terminal.Green
		}
		writeLine(out, finding.Printable(inCluster(v.Cluster, v.Ref().String()))+gap+screen.Painter.Paint(color, readyWord(v)))
		for _, line := range details(v) {
			writeLine(out, wrap(finding.Printable(line), gap, screen.Width))
		}
	}
	if s.Rules != "" {
		writeLine(out, "\n"+whereRulesGo+"\n"+strings.TrimSuffix(s.Rules, "\n"))
	}
	writeLine(out, "")
}

func writeReadinessMarkdown(out *strings.Builder, s *readiness.Survey) {
	out.WriteString("\n### Readiness\n\n" + readinessHeadline(s, code) + "\n\n| Workload | Verdict | Why |\n|---|---|---|\n")
	writeRows(out, s.Verdicts, readinessBudget, func(v readiness.Verdict) string {
		lines := details(v)
		for i := range lines {
			lines[i] = prose(lines[i])
		}
		return tableLine(code(inCluster(v.Cluster, v.Ref().String())), readyWord(v), strings.Join(lines, ". "))
	})
	switch {
	case len(s.Rules) > rulesBudget:
		out.WriteString("\nThe rules that promote them are too long for this; JSON has them.\n")
	case s.Rules != "":
		out.WriteString("\n" + whereRulesGo + "\n\n```yaml\n" + s.Rules + "```\n")
	}
}
