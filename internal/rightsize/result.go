package rightsize

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// Plan is what would change, and what would not. It is the JSON format too. cpu is in millicores, and memory in Mi.
type Plan struct {
	Clusters []string `json:"clusters"`
	// Times has the time of each cluster's data, and HistoryEnds that of Prometheus's.
	// Policies has one for each config that differs.
	Times       map[string]time.Time `json:"times"`
	HistoryEnds map[string]time.Time `json:"historyEnds,omitempty"`
	Policies    []string             `json:"policies"`
	Changes     []Outcome            `json:"changes"`
	Skipped     []Outcome            `json:"skipped"`
	Cost        Cost                 `json:"cost"`
	Files       []string             `json:"files"`
	Warnings    []string             `json:"warnings"`
	// WithoutVPA counts the sources' workloads that match no VPA, and WithoutSource the VPAs that match none of those.
	WithoutVPA    int `json:"workloadsWithoutVPA"`
	WithoutSource int `json:"vpasWithoutSource"`
	// Uncovered names those that WithoutVPA counts.
	Uncovered []Subject `json:"uncovered"`

	Drafts change.Set `json:"-"`
	Sized  Sized      `json:"-"`

	warnings finding.List
	// hide takes the values of Secrets out of a text.
	hide func(string) string
}

// Cost is how the price of all requests changes in a month. A saving is negative.
type Cost struct {
	Monthly  float64 `json:"monthly"`
	Currency string  `json:"currency"`
	// Estimated is true if a price is the default.
	Estimated bool `json:"estimated"`
}

// Subject names a workload of one build.
type Subject struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	// Root is the overlay or the file that builds it, and the cluster that a deployer sends it to.
	Root string `json:"root"`

	position finding.Position
}

// Outcome is a change, or the reason for none.
type Outcome struct {
	Subject
	// Container and Resource are empty where a whole workload is skipped.
	Container string `json:"container,omitempty"`
	Resource  string `json:"resource,omitempty"`
	// In a skip, these are what to set by hand, if anything.
	Request *Step `json:"request,omitempty"`
	Limit   *Step `json:"limit,omitempty"`
	// Code names the reason for a skip.
	Code decide.Code `json:"code,omitempty"`
	// Reason says how the number came about, or why there is no change.
	Reason      string     `json:"reason"`
	Evidence    []Evidence `json:"evidence,omitempty"`
	MonthlyCost float64    `json:"monthlyCost,omitempty"`
	// Replay is nil without Prometheus. HPA has an entry for each metric of utilization that counts the request.
	Replay *evidence.Replay `json:"replay,omitempty"`
	HPA    []Retarget       `json:"hpa,omitempty"`

	// decides is false for a change that only follows the need of another.
	decides bool
	decided decide.Outcome
	// location is that of a change's Step.
	location *locate.Location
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

// Retarget is a scaler's target before and after, in percent. It stays where no pod came near to scaling.
type Retarget struct {
	Scaler string `json:"scaler"`
	Step
}

// Evidence is what one source says in one cluster.
type Evidence struct {
	Cluster    string          `json:"cluster"`
	Source     evidence.Source `json:"source"`
	VPA        string          `json:"vpa"`
	Pods       int64           `json:"pods"`
	Target     int64           `json:"target"`
	LowerBound int64           `json:"lowerBound"`
	UpperBound int64           `json:"upperBound"`
	// Peak is zero, and HistoryDays nil, for a VPA without a checkpoint.
	Peak        int64    `json:"peak,omitempty"`
	HistoryDays *float64 `json:"historyDays,omitempty"`
	// OOMKilledAt is the time of a recent kill. ThrottledPercent is of the periods of the worst recent day.
	OOMKilledAt      time.Time `json:"oomKilledAt,omitzero"`
	ThrottledPercent float64   `json:"throttledPercent,omitempty"`
}

func emptyPlan(sources *Sources) *Plan {
	prices := sources.Config.Prices
	return &Plan{
		Changes:     []Outcome{},
		Skipped:     []Outcome{},
		Cost:        Cost{Currency: prices.Currency, Estimated: prices.Estimated},
		Uncovered:   []Subject{},
		Files:       []string{},
		Warnings:    []string{},
		Times:       map[string]time.Time{},
		HistoryEnds: map[string]time.Time{},
		Sized:       Sized{},
		warnings:    asWarnings(sources.warnings),
	}
}

// asWarnings is for the failures of deployers. Each holds what it might read, and stops nothing else.
func asWarnings(findings finding.List) (warnings finding.List) {
	for _, f := range findings {
		f.Severity = finding.Warning
		warnings = append(warnings, f)
	}
	return warnings
}

func (p *Plan) warn(warning finding.Finding) {
	warning.Severity = finding.Warning
	p.warnings = append(p.warnings, warning)
}

// Why words the reason of one of the plan's outcomes.
func (p *Plan) Why(o Outcome, style Style) string {
	return Style{
		func(name string) string { return style.Name(p.hide(name)) },
		func(text string) string { return style.Text(p.hide(text)) },
	}.Why(o.decided)
}

// Open returns the skips that leave something to gain.
func (p *Plan) Open() []Outcome {
	return slices.DeleteFunc(slices.Clone(p.Skipped), func(o Outcome) bool { return o.Code.IsContent() })
}

// FoldedWarnings has a line for each cause.
func (p *Plan) FoldedWarnings() []string { return p.warnings.Folded() }

// Ref identifies the workload.
func (o Subject) Ref() finding.Ref {
	return finding.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Workload}
}

// Text writes the step as in "400m → 200m".
func (s *Step) Text(resource string) string {
	return evidence.Change(corev1.ResourceName(resource), s.From, s.To)
}

// Text describes it, with the scaler's name as the caller writes that.
func (r Retarget) Text(scaler string) string {
	if r.From == r.To {
		return fmt.Sprintf("%s stays at %d%%", scaler, r.To)
	}
	return fmt.Sprintf("%s %d%% → %d%%, to scale at the same usage", scaler, r.From, r.To)
}
