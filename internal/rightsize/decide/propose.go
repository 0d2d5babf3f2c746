package decide

import (
	"cmp"
	"math"
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"
)

// A group has the values whose requests one place decides.
type group []value

func groupsOf(values []value) (groups []group) {
	index := map[Place]int{}
	for _, v := range values {
		i, known := index[v.decisive()]
		if !known {
			i, groups = len(groups), append(groups, nil)
			index[v.decisive()] = i
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// A proposal is a value's new size, or why it has none.
type proposal struct {
	to, wanted Size
	steps      []Reason
	skip       Reason
}

// propose gives a group's place the largest need that all of its values can take.
func (o Options) propose(g group, known Constraints) []proposal {
	leader := slices.MaxFunc(g, func(a, b value) int { return cmp.Compare(a.need.amount, b.need.amount) })
	to, steps := leader.need.amount, leader.need.steps
	for _, v := range g {
		for _, ceiling := range append(v.ceilings(), known.Ceilings[v.decisive()]) {
			if ceiling.Amount > 0 && ceiling.Amount < to {
				to, steps = ceiling.Amount, append(slices.Clip(leader.need.steps), ceiling)
			}
		}
	}
	holder, skip := o.skipOf(g, leader, to, steps)
	var obstacle Reason
	if !skip.IsSet() {
		obstacle = g.obstacle(to, known)
	}
	proposals := make([]proposal, len(g))
	for i, v := range g {
		p, size := proposal{steps: v.via(leader, steps)}, Size{to, v.limitFor(to)}
		switch {
		case v.need.hold.IsSet():
			p = proposal{skip: v.need.hold}
		case skip.IsSet() && v.index != holder.index && v.need.noCut.IsSet():
			p.skip = v.need.noCut
		case skip.IsSet() && v.index != holder.index &&
			(skip.Code != AlreadyRight && skip.Code != UnderThreshold || o.isWorthIt(v, v.need.amount)):
			p.skip = Reason{Code: Shared, Who: v.nameOf(holder), Cause: &skip}
		case skip.IsSet():
			p.skip = skip
		case obstacle.Code == Unwritable || obstacle.Code == Overridden:
			p.skip, p.wanted = obstacle, size
		case obstacle.IsSet():
			p.skip = obstacle
		default:
			p.to = size
		}
		proposals[i] = p
	}
	return proposals
}

func (o Options) isWorthIt(v value, to int64) bool {
	from := v.from.Request
	return to != from && math.Abs(float64(to-from))*100 >= o.Threshold*float64(from)
}

func (v value) nameOf(other value) string {
	if v.pod == other.pod {
		return "container " + other.container.Name
	}
	return other.pod.Name
}

func (v value) via(leader value, steps []Reason) []Reason {
	if v.index == leader.index {
		return steps
	}
	return append([]Reason{{Code: Shared, Who: v.nameOf(leader)}}, steps...)
}

// skipOf says why a group stays as it is, and which value is the cause.
func (o Options) skipOf(g group, leader value, to int64, steps []Reason) (holder value, skip Reason) {
	hasRegular := map[*Pod]bool{}
	for _, v := range g {
		hasRegular[v.pod] = hasRegular[v.pod] || v.isRegular
		if v.need.hold.IsSet() {
			return v, v.need.hold
		}
	}
	wantsChange, saving := false, 0.0
	for _, v := range g {
		switch from := v.from.Request; {
		case !hasRegular[v.pod]:
			return v, Reason{Code: Unsupported, Detail: "VPA does not size an init container"}
		case to < min(from, v.need.amount):
			return v, Reason{Code: Limit, Amount: to}
		case v.isRegular:
			wantsChange = wantsChange || v.pod.Asked && o.isWorthIt(v, to)
			for _, run := range v.pod.Runs {
				saving += evidence.MonthlyCost(v.pod.Prices, v.resource, run.Pods*(from-to))
			}
		}
	}
	switch from := leader.from.Request; {
	case wantsChange && to < from && saving < leader.pod.Policy.MinSaving:
		return leader, Reason{Code: SmallSaving, Amount: to}
	case wantsChange && to > 0:
		return leader, Reason{}
	case leader.need.noCut.IsSet():
		return leader, leader.need.noCut
	case to != from:
		return leader, Reason{Code: UnderThreshold, Amount: to}
	case slices.Contains([]Code{Heap, Limit, LimitRange, MaxAllowed, MinAllowed, Scaled}, steps[len(steps)-1].Code):
		return leader, steps[len(steps)-1]
	}
	return leader, Reason{Code: AlreadyRight, Amount: to}
}

// obstacle says why one of the places that a change needs cannot take it. A request never moves without its limit.
func (g group) obstacle(to int64, known Constraints) Reason {
	for _, v := range g {
		places := []Place{v.decisive()}
		if v.limitFor(to) != v.from.Limit {
			places = append(places, v.limit)
		}
		for _, place := range places {
			hold := known.Holds[place]
			if place < 0 && v.pod.Places != nil {
				hold = cmp.Or(hold, Reason{Code: Shared, Who: v.pod.Name,
					Cause: &Reason{Code: Limit, Amount: v.from.Limit}})
			}
			if hold.IsSet() {
				hold.Amount = to
				return hold
			}
		}
	}
	return Reason{}
}
