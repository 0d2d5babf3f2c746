// Package format writes a report for people and for programs. Whatever came from the cluster stays text in each.
package format

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

const (
	cpu    = corev1.ResourceCPU
	memory = corev1.ResourceMemory
	// unknown stands for a figure that could not be read.
	unknown = "?"
	// A new VPA's upper bound can have fifteen digits. Past this many times the target, people are shown ∞.
	endless = 1000
)

func headline(r *sizing.Report) string {
	if r.VPAs == 0 && r.LeftOut == 0 {
		return "No VPAs. Name another namespace with -n, or all with -A."
	}
	failing := map[sizing.Subject]bool{}
	for _, problem := range r.Problems {
		failing[problem.Subject] = true
	}
	text := fmt.Sprintf("%s, %d not working; %s with a recommendation.", output.Count(r.VPAs, "VPA"), len(failing), output.Count(len(r.Containers), "container"))
	if r.LeftOut > 0 {
		text += fmt.Sprintf(" --unmanaged adds %d that vpagen did not render.", r.LeftOut)
	}
	return text
}

// figures returns the request, target, range and difference.
func figures(name corev1.ResourceName, c *sizing.Comparison) (request, target, span, difference string) {
	request, difference = unknown, unknown
	if c.Request != nil {
		if request = live.Text(name, *c.Request); *c.Request == 0 {
			request = "none"
		}
		if difference = live.Text(name, *c.Difference); *c.Difference > 0 {
			difference = "+" + difference
		}
	}
	if span = strconv.FormatInt(c.LowerBound, 10) + "-" + live.Text(name, c.UpperBound); c.UpperBound > endless*c.Target {
		span = live.Text(name, c.LowerBound) + "-∞"
	}
	return request, live.Text(name, c.Target), span, difference
}

func replicas(row sizing.Row) string {
	if row.Replicas == nil {
		return unknown
	}
	return strconv.FormatInt(*row.Replicas, 10)
}

func totalName(total sizing.Total) string { return cmp.Or(total.Name, "(none)") }

// sums returns what is spare and short of cpu, then of memory, and then the cost of what is spare and reachable.
func sums(t sizing.Total) []string {
	return []string{
		live.Brief(cpu, t.CPU.Spare), live.Brief(cpu, t.CPU.Short), live.Brief(memory, t.Memory.Spare), live.Brief(memory, t.Memory.Short),
		money(t.Cost.Spare), money(t.Cost.Reachable),
	}
}

func money(amount float64) string { return strconv.FormatFloat(amount, 'f', 2, 64) }

// A breakdown is a table of totals.
type breakdown struct {
	title  string
	totals []sizing.Total
}

func breakdowns(r *sizing.Report) (all []breakdown) {
	if r.By != "" {
		all = append(all, breakdown{r.By, r.Groups})
	}
	if len(r.Clusters) > 1 {
		clusters := breakdown{title: "Cluster"}
		for _, c := range r.Clusters {
			clusters.totals = append(clusters.totals, c.Total)
		}
		all = append(all, clusters)
	}
	return append(all, breakdown{"Namespace", r.Namespaces}, breakdown{"Profile", r.Profiles})
}

// verdict returns the sentences that sum a report up. quote keeps the config's currency text.
func verdict(r *sizing.Report, quote func(string) string) []string {
	t, currency := r.Total, quote(r.Prices.Currency)
	both := func(ofCPU, ofMemory int64, cost float64) string {
		return fmt.Sprintf("%s of cpu and %s of memory, %s %s a month", live.Brief(cpu, ofCPU), live.Brief(memory, ofMemory), money(cost), currency)
	}
	return []string{
		"Requested: " + both(t.CPU.Requested, t.Memory.Requested, t.Cost.Requested) + ".",
		"Spare: " + both(t.CPU.Spare, t.Memory.Spare, t.Cost.Spare) + ".",
		"Of that, rightsize can reach " + both(t.CPU.Reachable, t.Memory.Reachable, t.Cost.Reachable) + ".",
		"Short: " + both(t.CPU.Short, t.Memory.Short, t.Cost.Short) + ".",
	}
}

func priceNote(r *sizing.Report) string {
	if r.Prices.Estimated {
		return "Costs are an estimate, by default prices; set prices in the config."
	}
	return "Costs are by the config's prices."
}

// provenance names the clusters, and the time of each one's data.
func provenance(r *sizing.Report, quote func(string) string) string {
	var names []string
	for _, c := range r.Clusters {
		when := "at an unknown time"
		if !c.Time.IsZero() {
			when = "as of " + c.Time.Format("2006-01-02 15:04 MST")
		}
		names = append(names, quote(c.Name)+" "+when)
	}
	return "From " + strings.Join(names, ", ") + "."
}

func history(row sizing.Row) string {
	if row.HistoryDays == nil {
		return unknown
	}
	return strconv.FormatFloat(math.Floor(*row.HistoryDays*10)/10, 'f', -1, 64)
}

// inCluster puts the cluster before a name, if the report has several.
func inCluster(cluster, name string) string {
	if cluster == "" {
		return name
	}
	return cluster + ":" + name
}

// workloadNamer names workloads briefly: with the namespace if there are several, and the kind if the name is not enough.
func workloadNamer(r *sizing.Report) func(sizing.Row) string {
	type place struct{ namespace, name string }
	kinds, shared := map[place]string{}, map[place]bool{}
	for _, row := range r.Containers {
		at := place{row.Namespace, row.Workload}
		if kind, seen := kinds[at]; seen && kind != row.Kind {
			shared[at] = true
		}
		kinds[at] = row.Kind
	}
	return func(row sizing.Row) string {
		name := row.Workload
		if shared[place{row.Namespace, name}] {
			name = strings.ToLower(row.Kind) + "/" + name
		}
		if len(r.Namespaces) > 1 {
			name = row.Namespace + "/" + name
		}
		return inCluster(row.Cluster, name)
	}
}
