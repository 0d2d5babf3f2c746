// Package decide turns evidence and a policy into new requests and limits. It takes values and returns values.
// A Place stands for wherever a figure is written, and figures that share one move together.
// Amounts are in evidence.Units.
package decide

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// DefaultThreshold is the default of vpactl rightsize --threshold.
const DefaultThreshold = 10

// Options are the same for all pods.
type Options struct {
	// Threshold is the smallest change worth making, in percent of the request.
	Threshold          float64
	AllowLowConfidence bool
	// Only is the resource to size, or empty for both.
	Only corev1.ResourceName
	Now  time.Time
}

// Pod is a workload's template, as one build has it.
type Pod struct {
	// Name is what a reason about another pod calls it.
	Name     string
	Template *kube.Template
	Policy   profiles.RightsizePolicy
	Prices   profiles.Prices
	// Scalers has all that go by its usage, and Scalings those of their metrics that divide it by the request.
	Scalers  []*kube.Object
	Scalings []Scaling
	Ranges   admission.Ranges
	Heaps    map[string]kube.Heap
	// Runs has one for each cluster with evidence of it.
	Runs []Run
	// Hold says why nothing of it may change.
	Hold Reason
	// Asked is false if the user did not name it. It then only follows the places that it shares.
	Asked bool
	// Places is nil if each figure has one of its own. Otherwise a figure with none cannot change.
	Places map[Figure]Place
}

// Run is a workload in one cluster.
type Run struct {
	Cluster string
	Pods    int64
	// Usage has one for each container and source.
	Usage []evidence.Usage
	// Running has the requests of the pods in view.
	Running []evidence.Requests
	// HasPrometheus is true if that was read.
	HasPrometheus bool
	// Node is the most that a pod can request there. It is nil if that is unknown.
	Node corev1.ResourceList
}

// Figure is a request or a limit of a pod.
type Figure struct {
	Container string
	Resource  corev1.ResourceName
	Section   kube.Section
}

// Place stands for where figures are written. The caller's are not negative.
type Place int

// Constraints say, for some places, why each may not change at all, or not pass the Amount of its reason.
type Constraints struct{ Holds, Ceilings map[Place]Reason }

// NewConstraints returns none.
func NewConstraints() Constraints { return Constraints{map[Place]Reason{}, map[Place]Reason{}} }

// Add takes more constraints, and reports whether there were any.
func (c Constraints) Add(more Constraints) bool {
	maps.Copy(c.Holds, more.Holds)
	maps.Copy(c.Ceilings, more.Ceilings)
	return len(more.Holds)+len(more.Ceilings) > 0
}

// Size is a request and a limit. Zero stands for none.
type Size struct{ Request, Limit int64 }

// Outcome is what becomes of one resource of one container.
type Outcome struct {
	Container string
	Resource  corev1.ResourceName
	// IsRegular is false for an init container.
	IsRegular bool
	// From and To are what the pod gets, with all that the API server and a LimitRange fill in.
	// Wanted is set if only a place that cannot be written is in the way.
	From, To, Wanted Size
	// Steps say how the amount came about, and Skip why it stays.
	Steps []Reason
	Skip  Reason
}

// Changes reports whether the request or the limit moves.
func (o Outcome) Changes() bool { return o.To != o.From }

// Sizing is what becomes of a pod.
type Sizing struct {
	Outcomes []Outcome
	// Written has the figures to write, and After is the template with them.
	Written map[Figure]int64
	After   *kube.Template
	// Targets has what goes with that for each of the pod's Scalings.
	Targets []Target
}

// Decide sizes some pods. If it returns further constraints, the sizes would do harm, and the caller must add those
// and ask again. That comes to an end, as each holds a place or lowers a ceiling.
func Decide(pods []Pod, quotas []Quota, known Constraints, o Options) ([]Sizing, Constraints) {
	byPod := make([][]value, len(pods))
	var all []value
	for i := range pods {
		byPod[i] = valuesOf(&pods[i], len(all), o)
		all = append(all, byPod[i]...)
	}
	proposals := make([]proposal, len(all))
	for _, g := range groupsOf(all) {
		for i, p := range o.propose(g, known) {
			proposals[g[i].index] = p
		}
	}
	amounts := amountsOf(all, proposals)
	sizings, found := make([]Sizing, len(pods)), NewConstraints()
	for i, values := range byPod {
		sizings[i] = o.sizingOf(pods[i], values, proposals, amounts)
		found.Add(checkPod(pods[i], values, sizings[i]))
		found.Add(o.checkScalings(pods[i], values, sizings[i]))
	}
	if len(found.Holds)+len(found.Ceilings) == 0 {
		for _, q := range quotas {
			found.Add(q.check(pods, byPod, sizings))
		}
	}
	return sizings, found
}

// Settle is Decide for pods whose places are all known to take their amounts.
func Settle(pods []Pod, quotas []Quota, o Options) []Sizing {
	known := NewConstraints()
	for {
		if sizings, found := Decide(pods, quotas, known, o); !known.Add(found) {
			return sizings
		}
	}
}

// amountsOf gives each request its proposal, and each limit the largest that any of its users wants.
func amountsOf(values []value, proposals []proposal) map[Place]int64 {
	amounts, largest := map[Place]int64{}, map[Place]int64{}
	for i, v := range values {
		largest[v.limit] = max(largest[v.limit], cmp.Or(proposals[i].to.Limit, v.from.Limit))
	}
	for i, v := range values {
		if to := proposals[i].to; to.Request > 0 {
			if to.Limit != v.from.Limit && largest[v.limit] != v.from.Limit {
				amounts[v.limit] = largest[v.limit]
			}
			amounts[v.decisive()] = to.Request
		}
	}
	return amounts
}

func (o Options) sizingOf(pod Pod, values []value, proposals []proposal, amounts map[Place]int64) Sizing {
	s := Sizing{Written: map[Figure]int64{}, After: pod.Template.Clone()}
	containers := s.After.AllContainers()
	for i, v := range values {
		p := proposals[v.index]
		to := Size{cmp.Or(amounts[v.request], v.from.Request), cmp.Or(amounts[v.limit], v.from.Limit)}
		if amounts[v.request] == 0 && v.followsLimit() {
			to.Request = to.Limit
		}
		for _, section := range kube.Sections {
			if amount := amounts[v.place(section)]; amount > 0 {
				s.Written[v.figure(section)] = amount
				containers[i/len(kube.Resources)].In(section).Set(v.resource, evidence.Text(v.resource, amount))
			}
		}
		if to != v.from && p.to.Request == 0 {
			p = proposal{steps: []Reason{{Code: SharedLimit}}}
		}
		s.Outcomes = append(s.Outcomes, Outcome{v.container.Name, v.resource, v.isRegular, v.from, to, p.wanted,
			p.steps, p.skip})
	}
	for _, scaling := range pod.Scalings {
		s.Targets = append(s.Targets, Target{scaling, scaling.over(values, o).targetFor(s)})
	}
	return s
}
