// Package format writes a report for people and for programs.
// Each format escapes whatever came from the cluster.
package format

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

const (
	cpu    = corev1.ResourceCPU
	memory = corev1.ResourceMemory
	// unknown stands for a figure that could not be read.
	unknown = "?"
	// A new VPA's upper bound can have fifteen digits. Past this many times the target, people are shown ∞.
	unboundedFactor = 1000
)

// figures returns the request, target, range and difference.
func figures(name corev1.ResourceName, c *sizing.Comparison) (request, target, span, difference string) {
	request, difference = unknown, unknown
	if c.Request != nil {
		request = evidence.Text(name, *c.Request)
		if *c.Request == 0 {
			request = "none"
		}
		difference = evidence.Text(name, *c.Difference)
		if *c.Difference > 0 {
			difference = "+" + difference
		}
	}
	return request, evidence.Text(name, c.Target), rangeText(name, c), difference
}

func rangeText(name corev1.ResourceName, c *sizing.Comparison) string {
	if c.UpperBound > unboundedFactor*c.Target {
		return evidence.Text(name, c.LowerBound) + "-∞"
	}
	return strconv.FormatInt(c.LowerBound, 10) + "-" + evidence.Text(name, c.UpperBound)
}

// describeReplay goes from today's request to the new one, if that is another. The replay may be nil.
func describeReplay(name corev1.ResourceName, r *evidence.Replay) string {
	if r == nil {
		return ""
	}
	both := func(figure func(evidence.Fit) float64) string {
		if r.From == nil || figure(*r.From) == figure(*r.To) {
			return fmt.Sprint(figure(*r.To), "%")
		}
		return fmt.Sprint(figure(*r.From), "% → ", figure(*r.To), "%")
	}
	text := "over it " + both(func(f evidence.Fit) float64 { return f.OverPercent }) + " of the time"
	if name == memory {
		text += "; at most " + both(func(f evidence.Fit) float64 { return f.PeakPercent }) + " of it"
	}
	return text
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
		evidence.Brief(cpu, t.CPU.Spare), evidence.Brief(cpu, t.CPU.Short),
		evidence.Brief(memory, t.Memory.Spare), evidence.Brief(memory, t.Memory.Short),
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

func vpaName(s sizing.Subject) string { return inCluster(s.Cluster, s.Namespace+"/"+s.VPA) }

// workloadNamer returns a function that names a row's workload briefly.
// It adds the namespace only if there are several, and the kind only if two kinds share the name.
func workloadNamer(r *sizing.Report) func(sizing.Row) string {
	type place struct{ namespace, name string }
	kinds := map[place]string{}
	shared := map[place]bool{}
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
