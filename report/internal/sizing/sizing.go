// Package sizing compares requests with recommendations. Its types are the report's JSON format.
// cpu is in millicores and memory in Mi, rounded up, and money is for a month.
package sizing

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/report/internal/readiness"
)

// Report is what a set of VPAs has to say. Rows and totals come largest first.
type Report struct {
	Clusters []Cluster `json:"clusters"`
	Prices   Prices    `json:"prices"`
	// Policy is that of rightsize. IsUpperBound is true if what that reaches is estimated without the sources.
	Policy       string `json:"policy"`
	IsUpperBound bool   `json:"reachableIsUpperBound"`
	VPAs         int    `json:"vpas"`
	// LeftOut counts the unmanaged VPAs that were not asked for.
	LeftOut    int     `json:"-"`
	Total      Total   `json:"total"`
	Namespaces []Total `json:"namespaces"`
	Profiles   []Total `json:"profiles"`
	// By is the label that Groups go by, if any.
	By         string    `json:"by,omitempty"`
	Groups     []Total   `json:"groups,omitzero"`
	Containers []Row     `json:"containers"`
	Problems   []Problem `json:"problems"`
	// Uncovered has what runs with no VPA, the largest first.
	Uncovered []Uncovered `json:"uncovered"`
	// Warnings say what a figure had to do without.
	Warnings []string `json:"warnings,omitempty"`
	// Readiness is nil unless a profile was asked about.
	*Readiness
}

// Readiness names the field that Report embeds, whose keys are at the top level of the JSON.
type Readiness = readiness.Result

// Cluster is a cluster that was read, and its own total.
type Cluster struct {
	Total
	// Time is the time of its data. It is zero if a dump shows none.
	Time time.Time `json:"time,omitzero"`
	// HistoryEnd is zero without Prometheus.
	HistoryEnd time.Time `json:"historyEnd,omitzero"`
}

// Prices are for one core and one GiB, for an hour.
type Prices struct {
	CPU      float64 `json:"cpu"`
	Memory   float64 `json:"memory"`
	Currency string  `json:"currency"`
	// Estimated is true if a price is the default.
	Estimated bool `json:"estimated"`
}

// Subject names a VPA and its target. A workload that only Prometheus has seen has no VPA, Profile or Mode.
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
	// CPU and Memory are nil if the VPA does not recommend them.
	CPU    *Comparison `json:"cpu,omitempty"`
	Memory *Comparison `json:"memory,omitempty"`

	// Group is its value of the label that the report goes by.
	Group string `json:"group,omitempty"`
	// HistoryDays is nil without a checkpoint.
	HistoryDays *float64 `json:"historyDays,omitempty"`
	OOMKilled   bool     `json:"oomKilled,omitempty"`
	// OOMKilledAt is zero if the time is unknown.
	OOMKilledAt time.Time `json:"oomKilledAt,omitzero"`
	// NotWorking has the reasons of its VPA's problems, with spaces between them.
	NotWorking string `json:"notWorking,omitempty"`
	// Acting is true if the VPA changes pods, so that they may differ from the template.
	Acting bool `json:"acting,omitempty"`
	// Resources is the container's block as rightsize would leave it, in YAML. It is empty if that changes nothing.
	Resources string `json:"resources"`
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
	Difference *int64              `json:"difference"`
	Capped     evidence.Bound      `json:"capped,omitempty"`
	Confidence evidence.Confidence `json:"confidence"`
	// Source is the one with the larger need.
	Source evidence.Source `json:"source"`

	// AtFloor is true if the target is only the least that VPA gives.
	AtFloor bool `json:"atFloor,omitempty"`
	// PassedLimit is the template's limit, if the target is above it.
	PassedLimit int64 `json:"passedLimit,omitempty"`
	// ScaledBy names the HPA or the ScaledObject that goes by this resource.
	ScaledBy string `json:"scaledBy,omitempty"`
	// Usage is nil without a checkpoint.
	Usage *Usage `json:"usage,omitempty"`
	// ThrottledPercent is set if that keeps its cpu from being cut.
	ThrottledPercent float64 `json:"throttledPercent,omitempty"`
	// Replay and Series are nil without Prometheus. Next is the request as rightsize would leave it.
	Replay *evidence.Replay `json:"replay,omitempty"`
	Series *evidence.Series `json:"-"`
	Next   int64            `json:"-"`
	// Rightsize says what vpactl rightsize would do, and why.
	Rightsize string `json:"rightsize,omitempty"`
	// Total and Cost are over the pods that run. They are zero if the request is unknown, or Uncounted is set.
	Total     Sum       `json:"total"`
	Cost      Cost      `json:"cost"`
	Uncounted Uncounted `json:"uncounted,omitempty"`

	// asWritten supposes that all pods run, as their template has them. It ranks a row that is uncounted.
	asWritten Sum
}

// Uncounted says why it is unknown what a container's pods request over time.
type Uncounted string

// The reasons: it is a job with no history, or a VPA resizes it and no pod is in view.
const (
	Intermittent Uncounted = "job"
	Resized      Uncounted = "resized"
)

// Usage has percentiles of what a container has used. Those of memory are of its daily peaks.
type Usage struct {
	P50 int64 `json:"p50"`
	P90 int64 `json:"p90"`
	P99 int64 `json:"p99"`
}

// Total sums containers over all their replicas.
type Total struct {
	Name       string `json:"name,omitempty"`
	Containers int    `json:"containers"`
	CPU        Sum    `json:"cpu"`
	Memory     Sum    `json:"memory"`
	Cost       Cost   `json:"cost"`
}

// Sum is one resource of a Total. What one container has to spare does not offset what another is short of.
type Sum struct {
	Requested   int64 `json:"requested"`
	Recommended int64 `json:"recommended"`
	Spare       int64 `json:"spare"`
	Short       int64 `json:"short"`
	// Reachable is the part of Spare that rightsize would take, and Raised what it would add.
	Reachable int64 `json:"reachable"`
	Raised    int64 `json:"raised"`
}

// Cost is the monthly price of a Sum, or of cpu and memory together.
type Cost struct {
	Requested float64 `json:"requested"`
	Spare     float64 `json:"spare"`
	Short     float64 `json:"short"`
	Reachable float64 `json:"reachable"`
	Raised    float64 `json:"raised"`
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

// Target returns a reference to the workload.
func (s Subject) Target() finding.Ref {
	return finding.Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Workload}
}
