package format

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/readiness"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

var (
	subjectColumns   = []string{"namespace", "vpa", "kind", "workload", "profile", "mode"}
	containerColumns = []string{"container", "replicas", "resource", "unit", "request", "target", "lowerBound", "upperBound", "uncappedTarget", "difference", "capped", "confidence"}
	// These come after the problems, where a script that counts columns does not meet them.
	laterColumns     = []string{"historyDays", "notes", "group", "reachable", "requestedCost", "spareCost", "shortCost", "reachableCost"}
	contextColumns   = []string{"currency", "estimated", "cluster", "time"}
	readinessColumns = []string{"ready", "reasons", "effect", "promotion"}
)

// A sheet is a report on its way to CSV.
type sheet struct {
	*sizing.Report
	out      *csv.Writer
	problems map[sizing.Subject][]string
	verdicts map[sheetWorkload]readiness.Verdict
	// These have what is on the sheet so far.
	listed    map[sizing.Subject]bool
	workloads map[sheetWorkload]bool
}

type sheetWorkload struct {
	cluster string
	finding.Ref
}

// CSV writes a record for each resource of each container, then one for each VPA that has only problems, and each workload that has only a verdict.
func CSV(w io.Writer, r *sizing.Report) error {
	s := &sheet{r, csv.NewWriter(w), map[sizing.Subject][]string{}, map[sheetWorkload]readiness.Verdict{}, map[sizing.Subject]bool{}, map[sheetWorkload]bool{}}
	for _, p := range r.Problems {
		s.problems[p.Subject] = append(s.problems[p.Subject], string(p.Reason))
	}
	columns := slices.Concat(subjectColumns, containerColumns, []string{"problems"}, laterColumns, contextColumns)
	var verdicts []readiness.Verdict
	if r.Survey != nil {
		columns, verdicts = append(columns, readinessColumns...), r.Verdicts
	}
	for _, v := range verdicts {
		s.verdicts[sheetWorkload{v.Cluster, v.Ref()}] = v
	}
	_ = s.out.Write(columns) // the writer keeps its first error for Error
	for _, row := range r.Containers {
		s.writeRow(row)
	}
	for _, p := range r.Problems {
		if !s.listed[p.Subject] {
			s.writeBare(p.Subject)
		}
	}
	for _, v := range verdicts {
		if !s.workloads[sheetWorkload{v.Cluster, v.Ref()}] {
			s.writeBare(sizing.Subject{Namespace: v.Namespace, Kind: v.Kind, Workload: v.Workload, Cluster: v.Cluster})
		}
	}
	s.out.Flush()
	return s.out.Error()
}

func (s *sheet) writeRow(row sizing.Row) {
	days := ""
	if row.HistoryDays != nil {
		days = decimal(*row.HistoryDays)
	}
	for _, name := range kube.Resources {
		c := row.For(name)
		if c == nil {
			continue
		}
		var words []string
		for _, n := range slices.Concat(notesOn(row, name), notesOn(row, "")) {
			words = append(words, n.Word)
		}
		later := []string{days, strings.Join(words, " "), label(row.Group), "", "", "", "", ""}
		if c.Request != nil {
			later = append(later[:3], number(&c.Total.Reachable), decimal(c.Cost.Requested), decimal(c.Cost.Spare), decimal(c.Cost.Short), decimal(c.Cost.Reachable))
		}
		s.write(row.Subject, []string{
			label(row.Container), number(row.Replicas), string(name), strings.TrimPrefix(live.Text(name, 0), "0"),
			number(c.Request), number(&c.Target), number(&c.LowerBound), number(&c.UpperBound), number(&c.UncappedTarget), number(c.Difference),
			string(c.Capped), string(c.Confidence),
		}, later)
	}
}

func (s *sheet) writeBare(subject sizing.Subject) {
	s.write(subject, make([]string, len(containerColumns)), make([]string, len(laterColumns)))
}

func (s *sheet) write(of sizing.Subject, container, later []string) {
	cluster := s.Clusters[max(0, slices.IndexFunc(s.Clusters, func(c sizing.Cluster) bool { return c.Name == of.Cluster }))]
	at, workload := when(!cluster.Time.IsZero(), "%s", cluster.Time.Format(time.RFC3339)), sheetWorkload{of.Cluster, of.Target()}
	record := slices.Concat(
		[]string{label(of.Namespace), label(of.VPA), label(of.Kind), label(of.Workload), label(of.Profile), label(of.Mode)},
		container, []string{strings.Join(s.problems[of], " ")}, later,
		[]string{label(s.Prices.Currency), strconv.FormatBool(s.Prices.Estimated), label(cluster.Name), at})
	if v := s.verdicts[workload]; s.Survey != nil {
		reasons := strings.Join(append(slices.Clone(v.Reasons), when(v.ByRange, byRange)), ". ")
		record = append(record, strconv.FormatBool(v.Ready), sentence(strings.TrimSuffix(reasons, ". ")), sentence(v.Effect), sentence(v.Promotion))
	}
	_ = s.out.Write(record)
	s.listed[of], s.workloads[workload] = true, true
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// sentence is label for our own words, whose semicolons need not be spelled out.
func sentence(text string) string { return label(strings.ReplaceAll(text, ";", ",")) }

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
