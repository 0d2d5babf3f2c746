package format

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var (
	subjectColumns   = []string{"namespace", "vpa", "kind", "workload", "profile", "mode"}
	containerColumns = []string{"container", "replicas", "resource", "unit", "request", "target", "lowerBound", "upperBound", "uncappedTarget", "difference", "capped", "confidence"}
)

// CSV writes a record for each resource of each container, then one for each VPA that has only problems.
func CSV(w io.Writer, r *sizing.Report) error {
	reasons, listed := map[sizing.Subject][]string{}, map[sizing.Subject]bool{}
	for _, p := range r.Problems {
		reasons[p.Subject] = append(reasons[p.Subject], string(p.Reason))
	}
	out := csv.NewWriter(w)
	// The writer keeps its first error for Error.
	write := func(s sizing.Subject, fields []string) {
		last := []string{strings.Join(reasons[s], " ")}
		if r.OfSeveralClusters {
			last = append(last, label(s.Cluster))
		}
		subject := []string{label(s.Namespace), label(s.VPA), label(s.Kind), label(s.Workload), label(s.Profile), label(s.Mode)}
		_ = out.Write(slices.Concat(subject, fields, last))
		listed[s] = true
	}
	columns := slices.Concat(subjectColumns, containerColumns, []string{"problems"})
	if r.OfSeveralClusters {
		columns = append(columns, "cluster")
	}
	_ = out.Write(columns)
	for _, row := range r.Containers {
		for _, name := range kube.Resources {
			if c := row.For(name); c != nil {
				write(row.Subject, []string{
					label(row.Container), number(row.Replicas), string(name), strings.TrimPrefix(live.Text(name, 0), "0"),
					number(c.Request), number(&c.Target), number(&c.LowerBound), number(&c.UpperBound), number(&c.UncappedTarget), number(c.Difference),
					string(c.Capped), string(c.Confidence),
				})
			}
		}
	}
	for _, p := range r.Problems {
		if !listed[p.Subject] {
			write(p.Subject, make([]string, len(containerColumns)))
		}
	}
	out.Flush()
	return out.Error()
}

func number(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}

// label keeps a spreadsheet from running text as a formula, also where it splits fields at semicolons.
func label(text string) string {
	text = strings.ReplaceAll(finding.Printable(text), ";", `\x3b`)
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
