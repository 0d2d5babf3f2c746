package decide

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/profiles"
)

// movesLimit reports whether the limit gives way to a new request. One that did not ask for the change keeps a limit of its own.
func (v *Value) movesLimit(leader *Value) bool {
	asked := v.need.held == "" && !v.Workload.Bystander
	return v.From.Limit > 0 && (v.isTied() || v.policy().Limit != profiles.LimitKeep) && (asked || v != leader && v.Limit == leader.Limit)
}

// ceilings returns what a request may not pass. An amount of zero is none.
func (v *Value) ceilings(leader *Value) []bound {
	whose, wanted := "its limit", v.text(leader.need.amount)
	if v != leader {
		whose = "the limit of " + v.name(leader)
	}
	ceilings := []bound{{v.largestLimit(), "held by a LimitRange's max"}, v.lead().ceiling}
	if limit, written := v.Container.Limits.Get(v.Resource); written && !v.movesLimit(leader) {
		amount := unitsUnder(v.Resource, admission.AmountOf(v.Resource, limit))
		ceilings = append(ceilings, bound{max(amount, v.From.Request), fmt.Sprintf("held by %s; raise that to reach %s", whose, wanted)})
	} else if !v.movesLimit(leader) {
		ceilings = append(ceilings, bound{v.From.Limit, fmt.Sprintf("held by %s, which is a LimitRange's default; set a higher one to reach %s", whose, wanted)})
	}
	return ceilings
}

func (v *Value) largestLimit() int64 {
	_, most := v.Workload.Ranges.Narrowest(kube.PerContainer, v.Resource)
	if most == 0 {
		return 0
	}
	return max(unitsUnder(v.Resource, most), v.From.Request)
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
		limit = v.roundUp(int64(admission.Amount(from.Limit).ScaleUp(admission.Amount(request), admission.Amount(from.Request))))
	}
	if follows {
		limit = max(limit, v.roundUp(v.need.upper))
	}
	if request < from.Request {
		return min(limit, from.Limit)
	}
	return max(min(limit, cmp.Or(v.largestLimit(), limit)), from.Limit)
}

func (v *Value) describeLimit() string {
	switch to := v.To(); {
	case to.Limit == v.From.Limit:
		return ""
	case v.Workload.guaranteed:
		return "with its limit, to stay Guaranteed"
	default:
		return fmt.Sprintf("with its limit, %s → %s", v.text(v.From.Limit), v.text(to.Limit))
	}
}

// DiffersFromLive reports whether a cluster is known to run the container with another size than the sources give it.
func (v *Value) DiffersFromLive() bool {
	return slices.ContainsFunc(v.Workload.Sightings, func(s Sighting) bool {
		size, known := v.liveSize(s)
		return known && size != v.From
	})
}

// liveContainer returns nil if the workload, or its template, was not read.
func (v *Value) liveContainer(s Sighting) *kube.Container {
	if s.Live == nil {
		return nil
	}
	return s.Live.Template.Container(v.Container.Name)
}

func (v *Value) liveSize(s Sighting) (_ Size, known bool) {
	c := v.liveContainer(s)
	if c == nil {
		return Size{}, false
	}
	size := admission.NewPod(&kube.Template{Containers: []kube.Container{*c}}, v.Workload.Ranges).Containers[0].Size(v.Resource)
	return Size{unitsOf(v.Resource, size.Request), unitsOf(v.Resource, size.Limit)}, true
}

// hiddenLimit guards against sources that are only a part of what is deployed, such as a base or a patch.
func (v *Value) hiddenLimit(request int64) (refusal string) {
	for _, s := range v.Workload.Sightings {
		c := v.liveContainer(s)
		if c == nil || v.Container.Limits.Text(v.Resource) != "" {
			continue
		}
		if limit := admission.Read(v.Resource, c.Limits); limit > 0 && (unitsUnder(v.Resource, limit) < request || s.isGuaranteed()) {
			return fmt.Sprintf("the live workload has a limit of %s that these sources do not show; name the overlay that sets it, or deploy them first",
				v.text(unitsOf(v.Resource, limit)))
		}
	}
	return ""
}

// PassedLimit returns a live limit that the new request is above, while the sources' own stays as it is. It is "" if there is none.
func (v *Value) PassedLimit() string {
	for _, s := range v.Workload.Sightings {
		if size, _ := v.liveSize(s); size.Limit > 0 && size.Limit < v.To().Request && v.Limit.To == 0 {
			return v.text(size.Limit)
		}
	}
	return ""
}

func (s Sighting) isGuaranteed() bool {
	return s.Live != nil && s.Live.Template != nil && hasEqualLimits(s.Live.Template)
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
			if text := c.Limits.Text(name); c.Limits.IsPlaceholder(name) && cmp.Or(c.Requests.Text(name), text) == text {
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
