package decide

import (
	"cmp"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/live"
)

// evidence is one VPA's recommendation for a value.
type evidence struct {
	Observation
	container *live.Container
	*live.Recommendation
}

// size applies the policy in this order: target, headroom, maxCut, min, the safety floors, and rounding.
func (o Options) size(v *Value, e evidence) need {
	p := v.policy()
	from := v.From.Request
	n := need{amount: cmp.Or(e.Unfloored, e.Target), upper: e.Upper, steps: e.describe(v)}
	if p.Headroom > 0 {
		n.lift(percentOf(n.amount, 100+p.Headroom), fmt.Sprintf("plus %v%% headroom", p.Headroom))
	}
	if e.AtFloor && e.Unfloored == 0 && e.Capped != live.MinAllowed && n.amount > from {
		return v.hold("its target %s is only VPA's floor, which is no reason to raise it; "+
			"a checkpoint would show its real usage", v.text(e.Target))
	}
	isCut := n.amount < from
	least := live.Units(v.Resource, p.Min)
	// The cluster may have more than the sources show, and an amount under that is a cut too.
	deployed, _ := v.liveSize(e.Observation)
	present := max(from, deployed.Request)
	if wanted := v.roundUp(max(n.amount, least)); wanted < present {
		if reason := cmp.Or(o.refuseCut(v, e), n.limitCut(v, e)); reason != "" {
			return v.hold("not cut to %s: %s", v.text(wanted), reason)
		}
	}
	n.lift(least, "lifted to the min of "+v.text(least))
	for _, floor := range v.floors(e, present) {
		n.lift(floor.amount, floor.note)
	}
	n.lift(v.roundUp(n.amount), "rounded up to a multiple of "+v.text(live.Units(v.Resource, p.Round)))
	if isCut && least <= from {
		n.amount = min(n.amount, from)
	}
	if e.Confidence == live.Unknown && n.amount < from {
		n.doubt = e.Doubt
	}
	return n
}

// lift raises the amount, and says so if that changes it.
func (n *need) lift(amount int64, step string) {
	if amount > n.amount {
		n.amount = amount
		n.steps = append(n.steps, step)
	}
}

func (e evidence) describe(v *Value) []string {
	origin := "target " + v.text(e.Target)
	if e.Unfloored > 0 {
		origin = fmt.Sprintf("%s by its histogram, as the target is VPA's floor,", v.text(e.Unfloored))
	}
	if e.Cluster != "" {
		origin += " in " + e.Cluster
	}
	if c := e.container.Checkpoint; c != nil {
		origin += " on " + live.Age(c.History) + " of history"
	} else {
		origin += " on unknown history"
	}
	if e.Capped != "" && e.Unfloored == 0 {
		return []string{origin, fmt.Sprintf("held by %s; unbounded it would be %s", e.Capped, v.text(e.Uncapped))}
	}
	return []string{origin}
}

// refuseCut says why a request may not fall at all, or returns "".
func (o Options) refuseCut(v *Value, e evidence) string {
	killed := e.container.Killed
	needed := v.Workload.Policy.MinHistory
	switch c := e.container.Checkpoint; {
	case c != nil && c.History < needed && !o.AllowLowConfidence:
		return fmt.Sprintf("it has %s of history, and a cut needs %s", live.Age(c.History), live.Age(needed))
	case v.Resource == corev1.ResourceMemory && killed != nil && killed.At.IsZero():
		return "it was OOM-killed"
	case v.Resource == corev1.ResourceMemory && killed != nil:
		return "it was OOM-killed on " + killed.At.UTC().Format(time.DateOnly)
	case v.Workload.guaranteed && v.policy().Limit != profiles.LimitFollow:
		return "the pod is Guaranteed, so its limit would fall too; limit: follow allows that"
	case v.isTied() && v.policy().Limit != profiles.LimitFollow:
		return "one value sets the request and the limit; limit: follow lets both fall"
	}
	return ""
}

// limitCut applies maxCut. That starts from the live request, so that a second run before the deploy goes no further.
func (n *need) limitCut(v *Value, e evidence) (refusal string) {
	maxCut := v.policy().MaxCut
	if maxCut >= 100 {
		return ""
	}
	deployed, known := v.liveSize(e.Observation)
	if !known && n.amount < percentOf(v.From.Request, 100-maxCut) {
		return "maxCut starts from the live request, which is unknown; let the dump, or the role, include the workload"
	}
	step := fmt.Sprintf("held by maxCut, %v%% off the live %s", maxCut, v.text(deployed.Request))
	n.lift(percentOf(deployed.Request, 100-maxCut), step)
	return ""
}

// A bound is an amount, and what to say if it holds a request back.
type bound struct {
	amount int64
	note   string
}

// floors returns what a request may not fall under. Only a LimitRange's floor can raise the present request.
func (v *Value) floors(e evidence, present int64) []bound {
	limit := admission.AmountOf(v.Resource, live.Quantity(v.Resource, v.From.Limit))
	if v.isTied() || v.policy().Limit == profiles.LimitFollow {
		limit = 0
	}
	smallest := v.Workload.Ranges.SmallestRequest(v.Resource, limit)
	floors := []bound{{ceilUnits(v.Resource, smallest), "held by a LimitRange"}}
	if v.Resource == corev1.ResourceMemory && v.Heap.Bytes > 0 {
		heap := ceilUnits(v.Resource, admission.Amount(v.Heap.Bytes).ScaleUp(5, 4))
		note := "held by its fixed heap, " + v.Heap.Setting + ", and a quarter beside it"
		floors = append(floors, bound{min(heap, cmp.Or(present, heap)), note})
	}
	if v.isTied() && v.policy().Limit == profiles.LimitFollow {
		const note = "held by VPA's upper bound, as it is the limit too"
		floors = append(floors, bound{min(e.Upper, v.From.Request), note})
	}
	return floors
}

func (v *Value) roundUp(amount int64) int64 {
	step := max(1, live.Units(v.Resource, v.policy().Round))
	return (amount + step - 1) / step * step
}

// percentOf rounds up. Percentages count to two decimals.
func percentOf(amount int64, percent float64) int64 {
	return int64(admission.Amount(amount).ScaleUp(admission.Amount(math.Round(percent*100)), 100*100))
}

func (o Options) meetsThreshold(from, to int64) bool {
	return to != from && math.Abs(float64(to-from))*100 >= o.Threshold*float64(from)
}
