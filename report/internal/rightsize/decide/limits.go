package decide

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// asksForChange is false for a value that only changes because it shares a place with another.
func (v *Value) asksForChange() bool { return v.need.held == "" && !v.Workload.Indirect }

// movesLimit reports whether the limit may move with a new request.
// A value that did not ask for the change keeps its limit, unless it shares that with the leader.
func (v *Value) movesLimit(leader *Value) bool {
	mayMove := v.isTied() || v.policy().Limit != profiles.LimitKeep
	sharesLimit := v != leader && v.Limit == leader.Limit
	return v.From.Limit > 0 && mayMove && (v.asksForChange() || sharesLimit)
}

// ceilings returns what a request may not pass. An amount of zero is none.
func (v *Value) ceilings(leader *Value) []bound {
	ceilings := []bound{{v.largestLimit(), "held by a LimitRange's max"}, v.requestPlace().ceiling}
	if v.movesLimit(leader) {
		return ceilings
	}
	whose := "its limit"
	if v != leader {
		whose = "the limit of " + v.name(leader)
	}
	wanted := v.text(leader.need.amount)
	limit, written := v.Container.Limits.Get(v.Resource)
	if !written {
		note := fmt.Sprintf("held by %s, which is a LimitRange's default; set a higher one to reach %s", whose, wanted)
		return append(ceilings, bound{v.From.Limit, note})
	}
	amount := floorUnits(v.Resource, admission.AmountOf(v.Resource, limit))
	note := fmt.Sprintf("held by %s; raise that to reach %s", whose, wanted)
	return append(ceilings, bound{max(amount, v.From.Request), note})
}

func (v *Value) largestLimit() int64 {
	_, most := v.Workload.Ranges.Narrowest(kube.PerContainer, v.Resource)
	if most == 0 {
		return 0
	}
	return max(floorUnits(v.Resource, most), v.From.Request)
}

// limitFor returns the limit that goes with a new request.
func (v *Value) limitFor(request int64, leader *Value) int64 {
	from := v.From
	follows := v.policy().Limit == profiles.LimitFollow && v.Container.Limits.Text(v.Resource) != ""
	switch {
	case !v.movesLimit(leader), request == from.Request, !v.IsRegular() && request < from.Request:
		return from.Limit
	case v.isTied():
		return request
	case !follows && request <= from.Limit:
		return from.Limit
	}
	limit := request
	if from.Request > 0 && from.Limit > from.Request {
		// Keep the ratio of the limit to the request.
		scaled := admission.Amount(from.Limit).ScaleUp(admission.Amount(request), admission.Amount(from.Request))
		limit = v.roundUp(int64(scaled))
	}
	if follows {
		limit = max(limit, v.roundUp(v.need.upper))
	}
	if request < from.Request {
		return min(limit, from.Limit)
	}
	if largest := v.largestLimit(); largest != 0 {
		limit = min(limit, largest)
	}
	return max(limit, from.Limit)
}

func (w *Workload) isGuaranteed(template *kube.Template) bool {
	if template.HasPlaceholder() {
		return hasEqualLimits(template)
	}
	return admission.NewPod(template, w.Ranges).QoS() == corev1.PodQOSGuaranteed
}

// hasEqualLimits takes a placeholder, such as Flux's ${MEMORY}, to be equal to itself.
func hasEqualLimits(template *kube.Template) bool {
	for _, c := range slices.Concat(template.Containers, template.InitContainers) {
		for _, name := range kube.Resources {
			text := c.Limits.Text(name)
			if c.Limits.IsPlaceholder(name) && cmp.Or(c.Requests.Text(name), text) == text {
				continue
			}
			request, _ := c.Request(name)
			if limit, _ := c.Limits.Get(name); limit.IsZero() || limit.Cmp(request) != 0 {
				return false
			}
		}
	}
	return len(template.Containers) > 0
}
