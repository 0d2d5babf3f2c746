package fn

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/profiles"
)

// A boundKey names one of a policy's four bounds.
type boundKey struct {
	max      bool
	resource corev1.ResourceName
}

func (k boundKey) opposite() boundKey { return boundKey{!k.max, k.resource} }

func (e *entry) path(key boundKey) string {
	side := ".minAllowed."
	if key.max {
		side = ".maxAllowed."
	}
	return policy.Path(e.ContainerName) + side + string(key.resource)
}

func (e *entry) amounts(key boundKey) *corev1.ResourceList {
	if key.max {
		return &e.MaxAllowed
	}
	return &e.MinAllowed
}

func (e *entry) setAmount(key boundKey, amount resource.Quantity) {
	if *e.amounts(key) == nil {
		*e.amounts(key) = corev1.ResourceList{}
	}
	(*e.amounts(key))[key.resource] = amount
	delete(e.percents, key)
}

func (e *entry) setPercent(key boundKey, percent float64) {
	if e.percents == nil {
		e.percents = map[boundKey]float64{}
	}
	e.percents[key] = percent
	delete(*e.amounts(key), key.resource)
}

func (d *draft) overrideBounds(bounds []boundOverride, isMax bool, annotation string) {
	for _, bound := range bounds {
		var entries []*entry
		if bound.container == "" {
			d.own(policy.Everyone)
			entries = slices.DeleteFunc(slices.Clone(d.entries), func(e *entry) bool { return policy.IsOff(&e.ContainerResourcePolicy) })
		} else {
			entries = []*entry{d.own(bound.container)}
			d.workload.BoundContainers = append(d.workload.BoundContainers, bound.container)
		}
		key := boundKey{isMax, bound.resource}
		for _, e := range entries {
			if d.note(e.path(key), byAnnotation(annotation)); bound.Percent != 0 {
				e.setPercent(key, bound.Percent)
			} else {
				e.setAmount(key, bound.Amount)
			}
		}
	}
}

// resolvePercentages turns each percentage into an amount. Those of "*" give
// every declared container an entry of its own; "*" keeps its absolute bounds,
// for containers that are injected later.
func (d *draft) resolvePercentages() (problems []profiles.Problem) {
	template := d.workload.Template
	for _, e := range d.entries {
		for _, name := range kube.Resources {
			if low, high := e.percents[boundKey{false, name}], e.percents[boundKey{true, name}]; high != 0 && low > high {
				path, message := policy.MinAboveMax(e.ContainerName, name, fmt.Sprint(low, "%"), fmt.Sprint(high, "%"))
				problems = append(problems, profiles.Problem{Path: path, Message: message})
			}
		}
	}
	if everyone := d.find(policy.Everyone); everyone != nil && len(everyone.percents) > 0 && template != nil {
		for _, container := range template.Containers {
			d.own(container.Name)
		}
	}
	for _, e := range d.entries {
		container := template.Container(e.ContainerName)
		for _, name := range kube.Resources {
			low, high := boundKey{false, name}, boundKey{true, name}
			if e.percents[low] == 0 && e.percents[high] == 0 || container == nil && template != nil || len(problems) > 0 {
				continue
			}
			d.resolve(e, container, low, high)
		}
	}
	return problems
}

// resolve takes the percentages of one resource from a container, which is nil if it is unknown.
func (d *draft) resolve(e *entry, container *kube.Container, low, high boundKey) {
	var request resource.Quantity
	if container != nil {
		request, _ = container.Request(low.resource)
	}
	if request.IsZero() {
		d.workload.MissingRequests = append(d.workload.MissingRequests, checks.MissingRequest{Container: e.ContainerName, Resource: low.resource})
		return
	}
	for _, key := range []boundKey{low, high} {
		percent := e.percents[key]
		if percent == 0 {
			continue
		}
		amount := quantity.Share(key.resource, request, percent)
		origin := d.origin(e.path(key))
		origin.text = fmt.Sprintf("%v%% of the request %s, by %s", percent, &request, origin.text)
		limit, absolute := (*e.amounts(key.opposite()))[key.resource]
		if order := amount.Cmp(limit); absolute && (key.max && order < 0 || !key.max && order > 0) {
			amount, origin.text = limit, origin.text+", clamped by the opposite bound"
		}
		e.setAmount(key, amount)
		d.note(e.path(key), origin)
	}
}
