package format

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/report/internal/readiness"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

// csvColumns has the columns in their order. New ones go last, so that scripts which count columns keep working.
var csvColumns = []string{
	"namespace", "vpa", "kind", "workload", "profile", "mode",
	"container", "replicas", "resource", "unit",
	"request", "target", "lowerBound", "upperBound", "uncappedTarget", "difference", "capped", "confidence",
	"problems", "historyDays", "notes", "group",
	"reachable", "requestedCost", "spareCost", "shortCost", "reachableCost",
	"currency", "estimated", "cluster", "time", "source",
}

// readinessColumns follow them if a profile was asked about.
var readinessColumns = []string{"ready", "reasons", "effect", "promotion"}

// A record has the fields of one line, by column. A column that it lacks is empty.
type record map[string]string

type csvWriter struct {
	report   *sizing.Report
	out      *csv.Writer
	columns  []string
	problems map[sizing.Subject][]string
	verdicts map[workloadKey]readiness.Verdict
	groups   map[workloadKey]string

	writtenVPAs      map[sizing.Subject]bool
	writtenWorkloads map[workloadKey]bool
}

// CSV writes a record for each resource of each container, then one for each VPA that has only problems,
// and one for each workload that has only a verdict.
func CSV(out io.Writer, r *sizing.Report, states []*live.State) error {
	w := &csvWriter{
		report:           r,
		out:              csv.NewWriter(out),
		columns:          csvColumns,
		problems:         map[sizing.Subject][]string{},
		verdicts:         map[workloadKey]readiness.Verdict{},
		groups:           groupsOf(states, r.By),
		writtenVPAs:      map[sizing.Subject]bool{},
		writtenWorkloads: map[workloadKey]bool{},
	}
	for _, p := range r.Problems {
		w.problems[p.Subject] = append(w.problems[p.Subject], string(p.Reason))
	}
	var verdicts []readiness.Verdict
	if r.Readiness != nil {
		w.columns = slices.Concat(csvColumns, readinessColumns)
		verdicts = r.Verdicts
	}
	for _, v := range verdicts {
		w.verdicts[workloadKey{v.Cluster, v.Ref()}] = v
	}

	_ = w.out.Write(w.columns) // the writer keeps its first error for Error
	for _, row := range r.Containers {
		w.writeRow(row)
	}
	for _, p := range r.Problems {
		if !w.writtenVPAs[p.Subject] {
			w.write(p.Subject, record{})
		}
	}
	for _, v := range verdicts {
		if !w.writtenWorkloads[workloadKey{v.Cluster, v.Ref()}] {
			subject := sizing.Subject{Namespace: v.Namespace, Kind: v.Kind, Workload: v.Workload, Cluster: v.Cluster}
			w.write(subject, record{})
		}
	}
	w.out.Flush()
	return w.out.Error()
}

func (w *csvWriter) writeRow(row sizing.Row) {
	for _, name := range kube.Resources {
		c := row.For(name)
		if c == nil {
			continue
		}
		fields := record{
			"container":      escapeField(row.Container),
			"replicas":       number(row.Replicas),
			"resource":       string(name),
			"unit":           evidence.Unit(name),
			"request":        number(c.Request),
			"target":         number(&c.Target),
			"lowerBound":     number(&c.LowerBound),
			"upperBound":     number(&c.UpperBound),
			"uncappedTarget": number(&c.UncappedTarget),
			"difference":     number(c.Difference),
			"capped":         string(c.Capped),
			"source":         string(c.Source),
			"confidence":     string(c.Confidence),
			"notes":          strings.Join(wordsOf(resourceNotes(row, name), rowNotes(row)), " "),
		}
		if row.HistoryDays != nil {
			fields["historyDays"] = decimal(*row.HistoryDays)
		}
		if c.Request != nil {
			fields["reachable"] = number(&c.Total.Reachable)
			fields["requestedCost"] = decimal(c.Cost.Requested)
			fields["spareCost"] = decimal(c.Cost.Spare)
			fields["shortCost"] = decimal(c.Cost.Short)
			fields["reachableCost"] = decimal(c.Cost.Reachable)
		}
		w.write(row.Subject, fields)
	}
}

// write adds the fields that every record has, and writes it.
func (w *csvWriter) write(subject sizing.Subject, fields record) {
	fields["namespace"] = escapeField(subject.Namespace)
	fields["vpa"] = escapeField(subject.VPA)
	fields["kind"] = escapeField(subject.Kind)
	fields["workload"] = escapeField(subject.Workload)
	fields["profile"] = escapeField(subject.Profile)
	fields["mode"] = escapeField(subject.Mode)
	fields["problems"] = strings.Join(w.problems[subject], " ")
	fields["currency"] = escapeField(w.report.Prices.Currency)
	fields["estimated"] = strconv.FormatBool(w.report.Prices.Estimated)

	cluster := w.clusterOf(subject)
	fields["cluster"] = escapeField(cluster.Name)
	if !cluster.Time.IsZero() {
		fields["time"] = cluster.Time.Format(time.RFC3339)
	}

	workload := workloadKey{subject.Cluster, subject.Target()}
	fields["group"] = escapeField(w.groups[workload])
	verdict := w.verdicts[workload]
	fields["ready"] = strconv.FormatBool(verdict.Ready)
	fields["reasons"] = escapeSentence(strings.Join(reasons(verdict), ". "))
	fields["effect"] = escapeSentence(verdict.Effect)
	fields["promotion"] = escapeSentence(verdict.Promotion)

	line := make([]string, len(w.columns))
	for i, column := range w.columns {
		line[i] = fields[column]
	}
	_ = w.out.Write(line)
	w.writtenVPAs[subject] = true
	w.writtenWorkloads[workload] = true
}

func (w *csvWriter) clusterOf(subject sizing.Subject) sizing.Cluster {
	for _, cluster := range w.report.Clusters {
		if cluster.Name == subject.Cluster {
			return cluster
		}
	}
	// A subject names no cluster if the report has only one.
	return w.report.Clusters[0]
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func number(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}

// escapeField keeps a spreadsheet from running text as a formula, also where it splits fields at semicolons.
func escapeField(text string) string {
	text = strings.ReplaceAll(finding.Printable(text), ";", `\x3b`)
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// escapeSentence is escapeField for our own messages, whose semicolons read better as commas than as escapes.
func escapeSentence(text string) string { return escapeField(strings.ReplaceAll(text, ";", ",")) }
