// Package sizing compares requests with recommendations. Its types are the
// report's JSON format. cpu is in millicores and memory in Mi, rounded up.
package sizing

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/report/internal/live"
)

// Report is what a set of VPAs has to say. Rows and totals come largest first.
type Report struct {
	VPAs int `json:"vpas"`
	// LeftOut counts the unmanaged VPAs that were not asked for.
	LeftOut           int       `json:"-"`
	OfSeveralClusters bool      `json:"-"`
	Total             Total     `json:"total"`
	Namespaces        []Total   `json:"namespaces"`
	Profiles          []Total   `json:"profiles"`
	Containers        []Row     `json:"containers"`
	Problems          []Problem `json:"problems"`
}

// Subject names a VPA and its target.
type Subject struct {
	Namespace string `json:"namespace"`
	VPA       string `json:"vpa"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	Profile   string `json:"profile"`
	Mode      string `json:"mode"`
	// Cluster is empty if the report has only one.
	Cluster string `json:"cluster,omitempty"`
}

// Row is one container.
type Row struct {
	Subject
	Container string `json:"container"`
	// Replicas is nil if the workload could not be read.
	Replicas *int64 `json:"replicas"`
	// Each is nil if the VPA does not recommend it.
	CPU    *Comparison `json:"cpu,omitempty"`
	Memory *Comparison `json:"memory,omitempty"`
}

// Comparison sets one request beside its recommendation.
type Comparison struct {
	// Request is zero if the template has none, and nil if the container is in no template that was read.
	Request        *int64 `json:"request"`
	Target         int64  `json:"target"`
	LowerBound     int64  `json:"lowerBound"`
	UpperBound     int64  `json:"upperBound"`
	UncappedTarget int64  `json:"uncappedTarget"`
	// Difference is Target less Request, for one pod.
	Difference *int64          `json:"difference"`
	Capped     live.Bound      `json:"capped,omitempty"`
	Confidence live.Confidence `json:"confidence"`
}

// Total sums containers over all their replicas.
type Total struct {
	Name       string `json:"name,omitempty"`
	Containers int    `json:"containers"`
	CPU        Sum    `json:"cpu"`
	Memory     Sum    `json:"memory"`
}

// Sum is one resource of a Total. What one container has to spare does not offset what another is short of.
type Sum struct {
	Requested   int64 `json:"requested"`
	Recommended int64 `json:"recommended"`
	Spare       int64 `json:"spare"`
	Short       int64 `json:"short"`
}

// Problem says why a VPA is not working.
type Problem struct {
	Subject
	Reason  live.Reason `json:"reason"`
	Message string      `json:"message"`
}

// For returns a row's cpu or memory, or nil.
func (r Row) For(name corev1.ResourceName) *Comparison {
	if name == corev1.ResourceCPU {
		return r.CPU
	}
	return r.Memory
}

// Target returns the workload's reference.
func (s Subject) Target() finding.Ref {
	return finding.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Workload}
}

// Build makes the report.
func Build(states []*live.State) *Report {
	report := &Report{OfSeveralClusters: len(states) > 1, Containers: []Row{}, Problems: []Problem{}}
	for _, state := range states {
		cluster := state.Cluster
		if len(states) == 1 {
			cluster = ""
		}
		report.add(state, cluster)
	}
	slices.SortStableFunc(report.Containers, func(a, b Row) int { return cmp.Compare(b.total().size(), a.total().size()) })
	for _, row := range report.Containers {
		report.Total.add(row.total())
	}
	report.Namespaces = totalsBy(report.Containers, func(r Row) string { return r.Namespace })
	report.Profiles = totalsBy(report.Containers, func(r Row) string { return r.Profile })
	return report
}

func (r *Report) add(state *live.State, cluster string) {
	r.VPAs, r.LeftOut = r.VPAs+len(state.VPAs), r.LeftOut+state.Unmanaged
	counted := map[kube.Key]bool{}
	for _, v := range state.VPAs {
		subject := Subject{v.Namespace, v.Name, v.Target.Kind, v.Target.Name, v.Labels[keys.Profile], v.Mode, cluster}
		for _, problem := range v.Problems {
			r.Problems = append(r.Problems, Problem{subject, problem.Reason, problem.Message})
		}
		// A workload counts once, however many VPAs it has.
		if len(v.Containers) == 0 || counted[v.TargetKey()] || len(v.Problems) > 0 && v.Problems[0].Reason == live.TargetMissing {
			continue
		}
		counted[v.TargetKey()] = true
		for _, container := range v.Containers {
			r.Containers = append(r.Containers, newRow(subject, v.Workload, container))
		}
	}
}

func newRow(subject Subject, workload *live.Workload, container live.Container) Row {
	row := Row{Subject: subject, Container: container.Name}
	var declared *kube.Container
	if workload != nil {
		row.Replicas, declared = new(workload.Replicas), workload.Template.Container(container.Name)
	}
	row.CPU, row.Memory = compare(corev1.ResourceCPU, declared, container), compare(corev1.ResourceMemory, declared, container)
	return row
}

func compare(name corev1.ResourceName, declared *kube.Container, container live.Container) *Comparison {
	r := container.For(name)
	if r == nil {
		return nil
	}
	c := &Comparison{Target: r.Target, LowerBound: r.Lower, UpperBound: r.Upper, UncappedTarget: r.Uncapped, Capped: r.Capped, Confidence: r.Confidence}
	if declared != nil {
		request, _ := declared.Request(name)
		c.Request = new(live.Units(name, request))
		c.Difference = new(c.Target - *c.Request)
	}
	return c
}

func (r Row) total() Total {
	return Total{Containers: 1, CPU: r.CPU.times(r.Replicas), Memory: r.Memory.times(r.Replicas)}
}

func (c *Comparison) times(replicas *int64) Sum {
	if c == nil || c.Request == nil {
		return Sum{}
	}
	n := *replicas
	return Sum{Requested: n * *c.Request, Recommended: n * c.Target, Spare: n * max(0, -*c.Difference), Short: n * max(0, *c.Difference)}
}

func (s Sum) plus(other Sum) Sum {
	return Sum{s.Requested + other.Requested, s.Recommended + other.Recommended, s.Spare + other.Spare, s.Short + other.Short}
}

func (t *Total) add(other Total) {
	t.Containers, t.CPU, t.Memory = t.Containers+other.Containers, t.CPU.plus(other.CPU), t.Memory.plus(other.Memory)
}

// MebibytesPerMillicore puts cpu and memory on one scale, for ranking. General-purpose nodes have about 4Gi for each core.
const MebibytesPerMillicore = 4

func (t Total) size() int64 {
	return (t.CPU.Spare+t.CPU.Short)*MebibytesPerMillicore + t.Memory.Spare + t.Memory.Short
}

func totalsBy(rows []Row, nameOf func(Row) string) []Total {
	byName := map[string]Total{}
	for _, row := range rows {
		total := byName[nameOf(row)]
		total.Name = nameOf(row)
		total.add(row.total())
		byName[total.Name] = total
	}
	totals := slices.AppendSeq([]Total{}, maps.Values(byName))
	slices.SortFunc(totals, func(a, b Total) int { return cmp.Or(cmp.Compare(b.size(), a.size()), cmp.Compare(a.Name, b.Name)) })
	return totals
}
