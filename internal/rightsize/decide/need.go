package decide

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// A need is the request that a value would have if it shared its place with no other.
type need struct {
	amount int64
	steps  []Reason
	// hold says why it may not change at all. noCut says why it may not fall, although its evidence is lower.
	hold, noCut   Reason
	smallestLimit int64
}

// lift raises the amount to that of a step, and notes the step if that changes it.
func (n need) lift(step Reason) need {
	if step.Amount > n.amount {
		n.amount, n.steps = step.Amount, append(slices.Clip(n.steps), step)
	}
	return n
}

// needOf returns the largest need by all the evidence.
func (o Options) needOf(v value) need {
	if hold := cmp.Or(v.pod.Hold, o.holdOf(v)); hold.IsSet() {
		return need{amount: v.from.Request, hold: hold}
	}
	if !v.isRegular {
		return need{} // An init container's request only matters to the scheduler.
	}
	var largest need
	for _, run := range v.pod.Runs {
		needs := o.needsIn(v, run)
		if len(needs) == 0 && v.scaler() != "" && !run.HasPrometheus {
			hold := Reason{Code: Scaled, Who: v.scaler(), Detail: "its VPA leaves it out; use --prometheus"}
			return need{amount: v.from.Request, hold: hold}
		}
		if len(needs) == 0 {
			return need{amount: v.from.Request, hold: run.Lack()}
		}
		for _, n := range needs {
			if n.hold.IsSet() {
				return n
			}
			n.smallestLimit = max(n.smallestLimit, largest.smallestLimit)
			if n.amount > largest.amount || largest.steps == nil {
				largest = n
			}
			largest.smallestLimit = n.smallestLimit
		}
	}
	// Usage that cannot pass its limit would never reach the point at which the scaler adds a pod.
	if v.scaler() != "" {
		largest.smallestLimit = v.from.Limit
	}
	return largest
}

// Lack is the reason for a run that has no figures.
func (r Run) Lack() Reason {
	if r.HasPrometheus {
		return Reason{Code: NoEvidence, Who: r.Cluster, Detail: string(evidence.FromPrometheus)}
	}
	return Reason{Code: NoEvidence, Who: r.Cluster}
}

func (o Options) holdOf(v value) Reason {
	switch c := v.container; {
	case len(v.pod.Runs) == 0:
		return Reason{Code: NoEvidence}
	case o.Only != "" && o.Only != v.resource:
		return Reason{Code: NotSelected}
	case c.Sidecar:
		return Reason{Code: Unsupported, Detail: "VPA does not size a native sidecar"}
	}
	return Reason{}
}

// needsIn has one for each source that has figures. Prometheus and a VPA make up for each other: one that has seen too
// little holds nothing and raises nothing, but no cut goes under its figure.
func (o Options) needsIn(v value, run Run) (needs []need) {
	usages := slices.DeleteFunc(slices.Clone(run.Usage), func(u evidence.Usage) bool {
		return u.Container != v.container.Name || u.For(v.resource) == nil
	})
	verdicts := make([]evidence.Verdict, len(usages))
	var mayRaise, mayCut, hasSamples bool
	for i, usage := range usages {
		verdicts[i] = o.judge(v.pod, usage, v.resource)
		hasSamples = hasSamples || !verdicts[i].NoRaise.IsVoid()
		if run.HasPrometheus {
			mayRaise = mayRaise || verdicts[i].NoRaise.Code == ""
			mayCut = mayCut || !verdicts[i].NoCut.IsLack()
		}
	}
	for i, usage := range usages {
		verdict, f := verdicts[i], usage.For(v.resource)
		if mayCut && verdict.NoCut.IsLack() {
			verdict.NoCut = evidence.Doubt{}
		}
		isWeak := mayRaise && verdict.NoRaise.Code != ""
		if isWeak {
			verdict.NoRaise = evidence.Doubt{}
		}
		isOnlyFloor := mayCut && f.AtFloor && f.Sampled == 0 && f.Peak == 0
		if isOnlyFloor || hasSamples && verdicts[i].NoRaise.IsVoid() {
			continue
		}
		n := v.needBy(f, verdict, usage.Source, run.Cluster)
		if isWeak && n.amount > v.from.Request {
			n.amount, n.noCut = v.from.Request, doubted(verdicts[i].NoRaise, run.Cluster)
		}
		needs = append(needs, n)
	}
	return needs
}

func (o Options) judge(pod *Pod, usage evidence.Usage, name corev1.ResourceName) evidence.Verdict {
	return evidence.Judge(usage, name,
		evidence.Rules{MinHistory: pod.Policy.MinHistory, Now: o.Now, AllowLowConfidence: o.AllowLowConfidence})
}

func (v value) needBy(f *evidence.Figures, verdict evidence.Verdict, source evidence.Source, cluster string) need {
	from := v.from.Request
	measured, isFloor := f.Need(v.resource)
	first := Reason{Code: ByTarget, Amount: measured, Who: cluster}
	switch {
	case f.FatalLimit > f.Peak:
		first.Code, first.Amount = ByKill, f.FatalLimit
	case v.resource == corev1.ResourceMemory && measured == evidence.WithMargin(f.Peak):
		first.Code, first.Amount = ByPeak, f.Peak
	case measured != f.Uncapped:
		first.Code = BySamples
	case source == evidence.FromPrometheus:
		first.Code = ByHistory
	}
	n := need{amount: measured, steps: []Reason{first}, smallestLimit: f.Upper}
	if v.resource == corev1.ResourceMemory {
		n.smallestLimit = max(f.Upper, evidence.WithMargin(f.Peak))
	}
	n = n.lift(Reason{Code: Headroom, Amount: percentOf(measured, 100+v.policy().Headroom)})
	switch isRaise := n.amount > from && !isFloor; {
	case verdict.NoRaise.Code != "" && isRaise:
		return need{amount: from, hold: doubted(verdict.NoRaise, cluster)}
	case verdict.NoRaise.Code != "":
		return need{amount: from, hold: doubted(verdict.NoCut, cluster)}
	case isRaise:
		return v.raised(n, f)
	case n.amount > from:
		n.steps = append(n.steps, Reason{Code: TooCoarse})
	}
	if n.noCut = cmp.Or(doubted(verdict.NoCut, cluster), v.noCut()); n.noCut.IsSet() && v.roundUp(n.amount) < from {
		n.amount = from
		return n
	}
	n.noCut = Reason{}
	return v.cut(n, f)
}

func (v value) noCut() Reason {
	switch heap := v.pod.Heaps[v.container.Name]; {
	case v.isTied() && v.policy().Limit != profiles.LimitFollow:
		return Reason{Code: Guaranteed}
	case v.isTied() && v.scaler() != "":
		return Reason{Code: Scaled, Who: v.scaler(), Detail: "its limit would have to fall too"}
	case v.resource == corev1.ResourceMemory && heap.FromRequest:
		return Reason{Code: Heap}
	}
	return Reason{}
}

// raised lets maxAllowed stop a raise. It never causes a cut.
func (v value) raised(n need, f *evidence.Figures) need {
	if v.from.Request == 0 && v.resource == corev1.ResourceMemory && f.Most < f.Peak {
		return need{hold: Reason{Code: MaxAllowed, Amount: f.Most}} // a first request would be known to be too small
	}
	if v.from.Request == 0 {
		for _, floor := range v.floors(f) {
			n = n.lift(floor)
		}
	}
	n = n.lift(Reason{Code: Rounded, Amount: v.roundUp(n.amount)})
	if most := max(f.Most, v.from.Request); n.amount > most {
		n.amount, n.steps = most, append(n.steps, Reason{Code: MaxAllowed, Amount: f.Most})
	}
	return n
}

// cut applies the floors, of which none causes a raise.
func (v value) cut(n need, f *evidence.Figures) need {
	from := v.from.Request
	n = n.lift(Reason{Code: MaxCut, Amount: percentOf(from, 100-v.policy().MaxCut)})
	for _, floor := range v.floors(f) {
		floor.Amount = min(floor.Amount, from)
		n = n.lift(floor)
	}
	n = n.lift(Reason{Code: Rounded, Amount: min(v.roundUp(n.amount), from)})
	n.amount = min(n.amount, from)
	return n
}

func (v value) floors(f *evidence.Figures) []Reason {
	limit := admission.AmountOf(v.resource, evidence.Quantity(v.resource, v.from.Limit))
	if v.isTied() || v.policy().Limit == profiles.LimitFollow {
		limit = 0
	}
	floors := []Reason{
		{Code: Min, Amount: evidence.Units(v.resource, v.policy().Min)},
		{Code: MinAllowed, Amount: f.Least},
		{Code: LimitRange, Amount: ceilUnits(v.resource, v.pod.Ranges.SmallestRequest(v.resource, limit))},
	}
	if v.resource == corev1.ResourceMemory {
		heap := v.pod.Heaps[v.container.Name]
		amount := ceilUnits(v.resource, admission.Amount(heap.Bytes).ScaleUp(5, 4))
		floors = append(floors, Reason{Code: Heap, Amount: amount, Detail: heap.Setting})
	}
	if v.isTied() {
		floors = append(floors, Reason{Code: UpperBound, Amount: f.Upper})
	}
	return floors
}
