package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
)

// Scaling is a metric by which a scaler adds pods once they use a percentage of their requests. That usage is its
// point. A change keeps the point by moving the percentage. Only where no pod came near it may it fall, and it stays
// above all that the history has. So the scaler asks for no more pods, and no run prepares the next one's cut.
type Scaling struct {
	// Scaler is what a reason calls it.
	Scaler string
	kube.Metric
	// Hold says why no request under it may change, and Fixed why its percentage cannot.
	Hold, Fixed Reason
}

// Target is a Scaling, and its new percentage.
type Target struct {
	Scaling
	To int64
}

// Moves reports whether that is another.
func (t Target) Moves() bool { return t.To != t.Percent }

// fullUse is the highest percentage that a target is moved to. Above it, pods would scale on cpu that is not theirs.
const fullUse = 100

// Usage is near its point within 15%. A cut keeps more than that, so that next week's peak is not near.
const nearMargin, keptMargin = 115, 125

// A load is a Scaling with the values of its pod.
type load struct {
	Scaling
	values []value
	// sums has the requests that usage is divided by, in each cluster. Containers that are injected count too.
	sums []int64
	// room is how far those can fall at the same percentage. isQuiet is true if it never came near its point.
	room    int64
	isQuiet bool
}

func (v value) scaler() string {
	if scaler := kube.ScalerOn(v.pod.Scalers, v.container.Name, v.resource); scaler != nil {
		return scaler.ShortName()
	}
	return ""
}

func (s Scaling) counts(v value) bool {
	return s.Covers(v.container.Name, v.resource) && (v.isRegular || v.container.Sidecar)
}

func (s Scaling) because(detail string) Reason {
	return Reason{Code: Scaled, Who: s.Scaler, Detail: detail}
}

func (s Scaling) over(values []value, o Options) load {
	l, own := load{Scaling: s, values: values}, map[string]int64{}
	for _, v := range values {
		if s.counts(v) {
			own[v.container.Name] = v.from.Request
		}
	}
	if len(own) == 0 {
		return l
	}
	pod := values[0].pod
	var rooms []int64
	isNear := false
	for _, run := range pod.Runs {
		requests, hold := s.requestsIn(run, own)
		if l.Hold = cmp.Or(l.Hold, hold); l.Hold.IsSet() {
			return l
		}
		var sum, busiest int64
		isKnown := true
		for name, request := range requests {
			i := slices.IndexFunc(run.Usage, func(u evidence.Usage) bool {
				return u.Container == name && u.Series != nil && u.For(s.Resource) != nil &&
					o.judge(pod, u, s.Resource).NoCut.Code == ""
			})
			sum, isKnown = sum+request, isKnown && i >= 0
			if isKnown {
				busiest += run.Usage[i].Series.Busiest(s.Resource)
			}
		}
		l.sums = append(l.sums, sum)
		if isKnown {
			isNear = isNear || busiest*nearMargin > sum*s.Percent
			rooms = append(rooms, max(0, sum-ceilDivide(busiest*keptMargin, s.Percent)))
		}
	}
	if l.isQuiet = len(rooms) > 0 && len(rooms) == len(pod.Runs) && !isNear; l.isQuiet {
		l.room = slices.Min(rooms)
	}
	return l
}

// requestsIn returns those that the metric adds up, by container.
func (s Scaling) requestsIn(run Run, own map[string]int64) (requests map[string]int64, hold Reason) {
	if s.Container != "" {
		requests = own
	}
	for _, pod := range run.Running {
		seen := map[string]int64{}
		for name, amounts := range pod {
			if s.Covers(name, s.Resource) {
				seen[name] = amounts[s.Resource]
			}
		}
		isAsWritten := true
		for name, request := range own {
			isAsWritten = isAsWritten && seen[name] == request
		}
		if !isAsWritten || requests != nil && !maps.Equal(requests, seen) {
			return nil, s.because("not all of its pods in " + run.Cluster + " have the same requests as their template")
		}
		requests = seen
	}
	switch {
	case s.Percent <= 0:
		hold = s.because("its target is no number")
	case requests == nil:
		hold = s.because(
			"no pod in view shows what is injected into it, which counts too; add pod to the dump or the role")
	case slices.Contains(slices.Collect(maps.Values(requests)), 0):
		hold = s.because(
			"does not work while a container has no request; a first one would start it, so set that by hand")
	}
	return requests, hold
}

func ceilDivide(amount, by int64) int64 { return (amount + by - 1) / by }

// largestCut returns what may come off the sums, and the reason for no more.
func (l load) largestCut() (int64, Reason) {
	switch {
	case l.isQuiet:
		return l.room, Reason{Code: Scaled, Who: l.Scaler, Cause: &Reason{Code: Quiet}}
	case l.Fixed.IsSet():
		return 0, l.Fixed
	}
	return max(0, slices.Min(l.sums)*(fullUse-l.Percent)/fullUse),
		Reason{Code: Scaled, Who: l.Scaler, Cause: &Reason{Code: FullUse}}
}

// needs returns those that the scaler changes, by the index of their value. The cuts share what room there is, in
// proportion. They get no credit for a raise, which may yet be held.
func (l load) needs() map[int]need {
	needs, wanted := map[int]need{}, int64(0)
	for i, v := range l.values {
		hold := l.Hold
		if v.need.amount > v.from.Request {
			hold = cmp.Or(hold, l.Fixed)
		}
		switch {
		case !l.counts(v) || v.need.hold.IsSet():
		case hold.IsSet():
			needs[i] = need{amount: v.from.Request, hold: hold}
		case v.need.amount < v.from.Request:
			wanted += v.from.Request - v.need.amount
		}
	}
	if wanted == 0 {
		return needs
	}
	room, step := l.largestCut()
	for i, v := range l.values {
		if cut := v.from.Request - v.need.amount; l.counts(v) && !v.need.hold.IsSet() && cut > 0 && wanted > room {
			step.Amount = min(v.roundUp(v.from.Request-cut*room/wanted), v.from.Request)
			needs[i] = v.need.lift(step)
		}
	}
	return needs
}

// change returns by how much a sizing moves the sums.
func (l load) change(s Sizing) (change int64) {
	for i, v := range l.values {
		if l.counts(v) {
			change += s.Outcomes[i].To.Request - v.from.Request
		}
	}
	return change
}

// targetFor returns the percentage that keeps the point. A raise moves it too: fewer pods would each use more.
func (l load) targetFor(s Sizing) (percent int64) {
	change := l.change(s)
	if change == 0 || l.Hold.IsSet() || l.isQuiet && change < 0 {
		return l.Percent
	}
	for _, sum := range l.sums {
		percent = max(percent, ceilDivide(sum*l.Percent, sum+change))
	}
	return percent
}

// checkScalings holds the requests of a pod that others' needs have moved past what its scalers allow.
func (o Options) checkScalings(pod Pod, values []value, s Sizing) Constraints {
	for _, scaling := range pod.Scalings {
		l := scaling.over(values, o)
		if l.change(s) == 0 {
			continue
		}
		hold := l.Hold
		if !hold.IsSet() && l.targetFor(s) != l.Percent {
			hold = l.Fixed
		}
		if hold.IsSet() {
			counted := slices.DeleteFunc(slices.Clone(values), func(v value) bool { return !l.counts(v) })
			return holdAll(counted, s, Reason{Code: Shared, Who: pod.Name, Cause: &hold})
		}
	}
	return Constraints{}
}
