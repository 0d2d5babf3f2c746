package fn

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/kube/quantity"
)

// A boundKey names one of a policy's four bounds.
type boundKey struct {
	max      bool
	resource corev1.ResourceName
}

func (k boundKey) opposite() boundKey { return boundKey{!k.max, k.resource} }

// crosses reports whether an amount for this bound lies on the wrong side of the opposite bound.
func (k boundKey) crosses(amount, opposite resource.Quantity) bool {
	if k.max {
		return amount.Cmp(opposite) < 0
	}
	return amount.Cmp(opposite) > 0
}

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

// overrideBounds applies the items of a min-allowed or max-allowed annotation.
func (d *draft) overrideBounds(bounds []boundOverride, isMax bool, annotation string) {
	for _, bound := range bounds {
		if bound.container != "" {
			d.workload.BoundContainers = append(d.workload.BoundContainers, bound.container)
		}
		key := boundKey{isMax, bound.resource}
		for _, e := range d.entriesFor(bound.container) {
			// A bound for all containers skips the excluded ones.
			if bound.container == "" && policy.IsOff(&e.ContainerResourcePolicy) {
				continue
			}
			d.setOrigin(e.path(key), byAnnotation(annotation))
			if bound.Percent != 0 {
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
func (d *draft) resolvePercentages() []policy.Fault {
	problems := d.validatePercentages()
	template := d.workload.Template
	if everyone := d.findEntry(policy.AllContainers); everyone != nil && len(everyone.percents) > 0 && template != nil {
		for _, container := range template.Containers {
			d.ensureEntry(container.Name)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	for _, e := range d.entries {
		container := template.Container(e.ContainerName)
		if template != nil && container == nil {
			continue // the entry is "*", or is for a container that this workload does not have
		}
		for _, name := range kube.Resources {
			low, high := boundKey{false, name}, boundKey{true, name}
			if e.percents[low] != 0 || e.percents[high] != 0 {
				d.resolveResource(e, container, low, high)
			}
		}
	}
	return nil
}

// validatePercentages reports each minimum percentage that is above its maximum.
func (d *draft) validatePercentages() (problems []policy.Fault) {
	for _, e := range d.entries {
		for _, name := range kube.Resources {
			low, high := e.percents[boundKey{false, name}], e.percents[boundKey{true, name}]
			if high != 0 && low > high {
				path, message := policy.MinAboveMax(e.ContainerName, name, fmt.Sprint(low, "%"), fmt.Sprint(high, "%"))
				problems = append(problems, policy.Fault{Path: path, Message: message})
			}
		}
	}
	return problems
}

// resolveResource turns one resource's percentages into shares of a container's request.
// The container is nil if the pod template is unknown.
func (d *draft) resolveResource(e *entry, container *kube.Container, low, high boundKey) {
	var request resource.Quantity
	if container != nil {
		request, _ = container.Request(low.resource)
	}
	if request.IsZero() {
		missing := checks.MissingRequest{Container: e.ContainerName, Resource: low.resource}
		d.workload.MissingRequests = append(d.workload.MissingRequests, missing)
		return
	}
	for _, key := range []boundKey{low, high} {
		percent := e.percents[key]
		if percent == 0 {
			continue
		}
		amount := quantity.Share(key.resource, request, percent)
		from := d.originOf(e.path(key))
		from.text = fmt.Sprintf("%v%% of the request %s, by %s", percent, &request, from.text)
		if opposite, found := (*e.amounts(key.opposite()))[key.resource]; found && key.crosses(amount, opposite) {
			amount = opposite
			from.text += ", clamped by the opposite bound"
		}
		e.setAmount(key, amount)
		d.setOrigin(e.path(key), from)
	}
}
