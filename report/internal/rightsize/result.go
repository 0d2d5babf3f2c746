package rightsize

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// Plan is what would change, and what would not. It is the JSON format too. cpu is in millicores, and memory in Mi.
type Plan struct {
	Clusters []string  `json:"clusters"`
	Changes  []Outcome `json:"changes"`
	Skipped  []Outcome `json:"skipped"`
	Cost     Cost      `json:"cost"`
	Files    []string  `json:"files"`
	Warnings []string  `json:"warnings"`
	// WithoutVPA counts the sources' workloads that match no VPA, and WithoutSource the VPAs that match none of those.
	WithoutVPA    int `json:"workloadsWithoutVPA"`
	WithoutSource int `json:"vpasWithoutSource"`

	Drafts []edit.Draft `json:"-"`

	warnings finding.List
}

// Cost is how the price of all requests changes in a month. A saving is negative.
type Cost struct {
	Monthly  float64 `json:"monthly"`
	Currency string  `json:"currency"`
	// Estimated is true if a price is the default.
	Estimated bool `json:"estimated"`
}

// Outcome is a change, or the reason for none.
type Outcome struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	// Root is the overlay or the file that builds it, and the cluster that a deployer sends it to.
	Root string `json:"root"`
	// Container and Resource are empty where a whole workload is skipped.
	Container string `json:"container,omitempty"`
	Resource  string `json:"resource,omitempty"`
	// In a skip, these are what to set by hand, if anything.
	Request *Step `json:"request,omitempty"`
	Limit   *Step `json:"limit,omitempty"`
	// Reason says how the number came about, or why there is no change.
	Reason      string     `json:"reason"`
	Evidence    []Evidence `json:"evidence,omitempty"`
	MonthlyCost float64    `json:"monthlyCost,omitempty"`

	position finding.Position
	// order is its index among all outcomes.
	order int
}

// Step is a request or a limit before and after, and where it is written.
type Step struct {
	// From is zero for none.
	From int64  `json:"from"`
	To   int64  `json:"to"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// ValuesPath is set for one of a chart's values.
	ValuesPath string `json:"valuesPath,omitempty"`
}

// Evidence is what one VPA in one cluster says.
type Evidence struct {
	Cluster    string `json:"cluster"`
	VPA        string `json:"vpa"`
	Pods       int64  `json:"pods"`
	Target     int64  `json:"target"`
	LowerBound int64  `json:"lowerBound"`
	UpperBound int64  `json:"upperBound"`
	// HistoryDays is nil without a checkpoint.
	HistoryDays *float64 `json:"historyDays,omitempty"`
}

func emptyPlan(set *sources.Set) *Plan {
	prices := set.Config().Prices
	return &Plan{
		Changes:  []Outcome{},
		Skipped:  []Outcome{},
		Cost:     Cost{Currency: prices.Currency, Estimated: prices.Estimated},
		Files:    []string{},
		Warnings: []string{},
		warnings: slices.Clone(set.Warnings),
	}
}

func (p *Plan) warn(warning finding.Finding) {
	warning.Severity = finding.Warning
	p.warnings = append(p.warnings, warning)
}

// Ref identifies the workload.
func (o Outcome) Ref() finding.Ref {
	return finding.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Workload}
}

// Text writes the step as in "400m → 200m".
func (s *Step) Text(resource string) string {
	return live.Change(corev1.ResourceName(resource), s.From, s.To)
}
