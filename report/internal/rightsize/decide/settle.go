package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A group has the values whose requests one place decides.
type group []*Value

// Settle gives each place its new amount, and each value its reason. It starts afresh on each call.
func (o Options) Settle(workloads []*Workload, quotas []Quota) {
	var values []*Value
	for _, w := range workloads {
		values = append(values, w.Values...)
	}
	for _, v := range values {
		v.need = o.needOf(v)
		v.Request.clearRefusals()
		v.Limit.clearRefusals()
	}
	groups := groupByPlace(values)
	// The loop ends, because each round but the last refuses a place or lowers its ceiling.
	for {
		for _, v := range values {
			v.clearProposal()
		}
		for _, g := range groups {
			o.propose(g)
		}
		settleLimits(values)
		if enforcePodRules(workloads) && enforceQuotas(quotas) {
			break
		}
	}
	for _, v := range values {
		v.explainLimit()
	}
}

func (p *Place) clearRefusals() {
	p.refusal = ""
	p.ceiling = bound{}
}

func (v *Value) clearProposal() {
	v.Request.To, v.Limit.To = 0, 0
	v.wantedLimit = v.From.Limit
	v.Wanted = Size{}
	v.Doubt = ""
}

func groupByPlace(values []*Value) (groups []group) {
	index := map[*Place]int{}
	for _, v := range values {
		i, known := index[v.requestPlace()]
		if !known {
			i = len(groups)
			index[v.requestPlace()] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}

// propose sets a group's place to the largest need that all of its values can take.
func (o Options) propose(g group) {
	leader := slices.MaxFunc(g, func(a, b *Value) int { return cmp.Compare(a.need.amount, b.need.amount) })
	to, steps := leader.need.amount, leader.need.steps
	for _, v := range g {
		for _, ceiling := range v.ceilings(leader) {
			if ceiling.amount > 0 && ceiling.amount < to {
				to, steps = ceiling.amount, append(slices.Clip(leader.need.steps), ceiling.note)
			}
		}
	}
	holder, reason := o.skipReason(g, leader, to, steps)
	if reason == "" {
		holder, reason = nil, g.obstacle(leader, to)
	}
	for _, v := range g {
		switch {
		case reason != "" && v.need.held != "":
			v.Why = v.need.held
		case reason != "" && holder != nil && holder != v:
			v.Why = fmt.Sprintf("%s uses the same value: %s", holder.name(v), reason)
		case reason != "":
			v.Why = reason
		case v == leader:
			v.Why = strings.Join(steps, ", ")
			v.Doubt = leader.need.doubt
		default:
			v.Why = fmt.Sprintf("%s uses the same value: %s", leader.name(v), strings.Join(steps, ", "))
		}
		if reason == "" {
			v.requestPlace().To = to
			v.wantedLimit = v.limitFor(to, leader)
		}
	}
}

// skipReason says why a group stays as it is, and which value is the cause. It returns "" if the group may change.
func (o Options) skipReason(g group, leader *Value, to int64, steps []string) (holder *Value, reason string) {
	if i := slices.IndexFunc(g, func(v *Value) bool { return v.need.frozen }); i >= 0 {
		return g[i], g[i].need.held
	}
	from := leader.From.Request
	wantsChange := func(v *Value) bool {
		return v.IsRegular() && v.asksForChange() && o.meetsThreshold(v.From.Request, to)
	}
	switch {
	case leader.need.held != "":
		return leader, leader.need.held
	case to <= 0:
		return nil, "the request would be zero"
	case to == from:
		return leader, fmt.Sprintf("already %s: %s", leader.text(to), strings.Join(steps, ", "))
	case !slices.ContainsFunc(g, wantsChange):
		return leader, fmt.Sprintf("%s → %s is under the threshold of %v%%: %s",
			leader.text(from), leader.text(to), o.Threshold, strings.Join(steps, ", "))
	}
	for _, v := range g {
		if to < min(v.From.Request, v.need.amount) {
			return v, fmt.Sprintf("it needs %s, and a limit allows only %s", v.text(v.need.amount), v.text(to))
		}
		if hidden := v.hiddenLimit(to); hidden != "" {
			return v, hidden
		}
		if to < v.From.Request && v.requestPlace().Others != "" {
			return nil, fmt.Sprintf("not cut to %s: %s", v.text(to), v.requestPlace().Others)
		}
		if v.requestPlace().MayBeLimited {
			return nil, fmt.Sprintf("not raised to %s, which could pass a limit that is not in view: %s",
				v.text(to), v.requestPlace().Others)
		}
	}
	return nil, ""
}

// obstacle says why a change cannot be made at one of the places that it needs, or returns "".
// It checks the limits too, so that a request never moves without its limit.
func (g group) obstacle(leader *Value, to int64) string {
	var blocked *Place
	var settings []string
	seen := map[*Place]bool{}
	consider := func(place *Place, amount int64) {
		if blocked == nil && (place.refusal != "" || place.Obstacle != nil) {
			blocked = place
		}
		if place.Key != "" && !seen[place] {
			seen[place] = true
			settings = append(settings, place.Key+": "+leader.text(amount))
		}
	}
	for _, v := range g {
		consider(v.requestPlace(), to)
		if limit := v.limitFor(to, leader); limit != v.From.Limit {
			consider(v.Limit, limit)
		}
	}
	switch {
	case blocked == nil:
		return ""
	case blocked.refusal != "":
		return fmt.Sprintf("not set to %s, as %s", leader.text(to), blocked.refusal)
	case blocked.Obstacle.Harmful:
		return fmt.Sprintf("not set to %s, as %s; %s", leader.text(to), blocked.Obstacle.Cause, blocked.Obstacle.Fix)
	}
	for _, v := range g {
		v.Wanted = Size{to, v.limitFor(to, leader)}
	}
	fix := blocked.Obstacle.Fix
	if len(settings) > 0 {
		fix = "set " + strings.Join(settings, " and ") + " " + fix
	}
	if blocked.EndsDefaults {
		fix += ", and write out the rest of that block, since one value ends the chart's preset"
	}
	return fmt.Sprintf("not set to %s, as %s; %s", leader.text(to), blocked.Obstacle.Cause, fix)
}

// settleLimits gives each limit the largest that any of its users wants.
func settleLimits(values []*Value) {
	largest := map[*Place]int64{}
	for _, v := range values {
		largest[v.Limit] = max(largest[v.Limit], v.wantedLimit)
		if v.Limit.Others != "" {
			largest[v.Limit] = max(largest[v.Limit], v.From.Limit)
		}
	}
	for _, v := range values {
		if v.wantedLimit != v.From.Limit && largest[v.Limit] != v.From.Limit && v.requestPlace() != v.Limit {
			v.Limit.To = largest[v.Limit]
		}
	}
}

// explainLimit adds the change of the limit, if there is one, to Why.
func (v *Value) explainLimit() {
	switch to := v.To(); {
	case to.Limit == v.From.Limit:
	case to.Request == v.From.Request:
		v.Why = fmt.Sprintf("its limit is shared, and goes %s → %s", v.text(v.From.Limit), v.text(to.Limit))
	case v.Workload.guaranteed:
		v.Why += ", with its limit, to stay Guaranteed"
	default:
		v.Why += fmt.Sprintf(", with its limit, %s → %s", v.text(v.From.Limit), v.text(to.Limit))
	}
}
