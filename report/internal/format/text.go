// Package format writes a report for people and for programs. Whatever came from the cluster stays text in each.
package format

import (
	"cmp"
	"fmt"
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

// A mark is a short note on a comparison.
type mark struct {
	word, meaning string
	applies       func(*sizing.Comparison) bool
}

var marks = []mark{
	{"min", "raised to minAllowed", func(c *sizing.Comparison) bool { return c.Capped == live.MinAllowed }},
	{"max", "cut to maxAllowed", func(c *sizing.Comparison) bool { return c.Capped == live.MaxAllowed }},
	{"low", "low confidence", func(c *sizing.Comparison) bool { return c.Confidence == live.Low }},
}

// A legend remembers the marks that were used.
type legend map[string]bool

func (l legend) note(c *sizing.Comparison) string {
	var words []string
	for _, m := range marks {
		if m.applies(c) {
			words, l[m.word] = append(words, m.word), true
		}
	}
	return strings.Join(words, ",")
}

func (l legend) String() string {
	var entries []string
	for _, m := range marks {
		if l[m.word] {
			entries = append(entries, m.word+": "+m.meaning+".")
		}
	}
	return strings.Join(entries, " ")
}

func totalName(total sizing.Total) string { return cmp.Or(total.Name, "(none)") }

// sums returns what is spare and short of cpu, then of memory.
func sums(t sizing.Total) []string {
	return []string{live.Text(cpu, t.CPU.Spare), live.Text(cpu, t.CPU.Short), live.Text(memory, t.Memory.Spare), live.Text(memory, t.Memory.Short)}
}

func verdict(t sizing.Total) string {
	s := sums(t)
	return fmt.Sprintf("Over all replicas, %s of cpu and %s of memory could be freed; %s and %s are short.", s[0], s[2], s[1], s[3])
}

// inCluster puts the cluster before a name, if the report has several.
func inCluster(s sizing.Subject, name string) string {
	if s.Cluster == "" {
		return name
	}
	return s.Cluster + ":" + name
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
		return inCluster(row.Subject, name)
	}
}
