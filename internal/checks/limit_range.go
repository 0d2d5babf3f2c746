package checks

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// LimitRange is exported for the fit that prevents it.
var LimitRange = Check{
	Name:    "limit-range",
	Default: finding.Warning,
	When: "A LimitRange refuses the smallest or the largest pod that VPA can make. With no `minAllowed`, the " +
		"smallest is at the recommender's default floor: 25m and 250Mi. Or VPA may have to scale a pod with an " +
		"excluded container to the bounds of `type: Pod`.",
	Why: "VPA lets its own bounds and a `startupBoost` win over a LimitRange, " +
		"scales a limit by its old ratio to the request, and does not read `maxLimitRequestRatio`. " +
		"The pods that it evicts then cannot be replaced. On the excluded container, VPA 1.8 panics.",
	Fix: "Move the bound that the finding names, or widen the LimitRange.",
	run: func(p *pass) {
		hasRanges := func(v *vpa) bool { return len(p.RangesOf(v.workload)) > 0 }
		contradicted := map[*vpa][]corev1.ResourceName{}
		for _, v := range p.withPods {
			for _, name := range kube.Resources {
				if v.updatesPods() && hasRanges(v) && reportBounds(p, v, name) {
					contradicted[v] = append(contradicted[v], name)
				}
			}
		}
		for f := range p.forecasts(hasRanges) {
			if reportPanic(p, f) {
				continue
			}
			for _, name := range kube.Resources {
				// VPA is not to blame for a pod that is already refused as it is written.
				if !slices.Contains(contradicted[f.vpa], name) && len(f.Ranges.Refusals(f.written, name)) == 0 {
					reportRefusal(p, f, name)
				}
			}
		}
	},
}

// reportPanic reports an excluded container that VPA would panic on, and returns whether there is one.
func reportPanic(p *pass, f forecast) (found bool) {
	container := cmp.Or(f.PanicsOn(f.written, f.Idle(f.written)), f.PanicsOn(f.written, admission.Unbounded))
	if container == "" {
		return false
	}
	p.reportVPA(f.vpa, "let VPA size that container too, or set bounds that keep the pod within the LimitRange",
		"container %s is excluded, and VPA 1.8 crashes on that when it fits a pod to a LimitRange", container)
	return true
}

// reportBounds reports each bound that lies outside a LimitRange, and returns whether there is one.
// It needs no pod template.
func reportBounds(p *pass, v *vpa, name corev1.ResourceName) (found bool) {
	for _, o := range p.RangesOf(v.workload) {
		for _, limit := range o.LimitRange.Limits {
			for _, message := range contradictions(v, limit, name) {
				p.reportVPA(v, "move the bound, or widen the LimitRange",
					"%s of LimitRange %s", message, o.Name).causedBy(o)
				found = true
			}
		}
	}
	return found
}

func contradictions(v *vpa, limit kube.Limit, name corev1.ResourceName) (messages []string) {
	containers := containersOf(v.workload)
	if v.workload.Template == nil {
		containers = []kube.Container{{Name: policy.AllContainers}}
	}
	floor, hasFloor := limit.Min.Get(name)
	ceiling, hasCeiling := limit.Max.Get(name)
	var podMinimum resource.Quantity
	for _, container := range containers {
		entry := policy.For(v.spec, container.Name)
		if !policy.Controls(entry, name) {
			continue
		}
		low, high := entry.MinAllowed[name], entry.MaxAllowed[name]
		podMinimum.Add(low)
		if limit.Type != kube.PerContainer {
			continue
		}
		if hasCeiling && low.Cmp(ceiling) > 0 {
			messages = append(messages, fmt.Sprintf("minAllowed %s %s of container %s is above the maximum %s",
				name, &low, container.Name, &ceiling))
		}
		if hasFloor && !high.IsZero() && high.Cmp(floor) < 0 {
			messages = append(messages, fmt.Sprintf("maxAllowed %s %s of container %s is below the minimum %s",
				name, &high, container.Name, &floor))
		}
	}
	if limit.Type == kube.PerPod && hasCeiling && podMinimum.Cmp(ceiling) > 0 {
		messages = append(messages, fmt.Sprintf("minAllowed %s adds up to %s, above the pod maximum %s",
			name, &podMinimum, &ceiling))
	}
	return messages
}

// reportRefusal reports only the first rule that is broken: the others mostly have the same cause.
func reportRefusal(p *pass, f forecast, name corev1.ResourceName) {
	refusals := append(f.Ranges.Refusals(f.Smallest(f.written), name), f.Ranges.Refusals(f.Largest(f.written), name)...)
	if len(refusals) == 0 {
		return
	}
	r := refusals[0]
	subject, rule := "container "+r.Container, string(r.Field)
	if r.Container == "" {
		subject, rule = "a pod", "pod "+rule
	}
	bound := r.Bound.Text(name)
	if r.Field == admission.Ratio {
		bound = fmt.Sprint(float64(r.Bound) / 1000)
	}
	p.reportVPA(f.vpa, refusalFix(f, name, r)+", or widen the LimitRange",
		"VPA may give %s %s, which LimitRange %s refuses by its %s of %s",
		subject, describeSize(name, r.Size), r.LimitRange.Name, rule, bound).causedBy(r.LimitRange)
}

func refusalFix(f forecast, name corev1.ResourceName, r admission.Refusal) string {
	least := r.Bound
	if r.Field == admission.Ratio {
		least = r.Size.Limit.ScaleUp(1000, r.Bound)
	}
	switch {
	case r.Field == admission.Max && name == corev1.ResourceCPU && f.boosts():
		return "lower the startupBoost or maxAllowed"
	case r.Field == admission.Max && r.Container != "":
		most := r.Size.Request.Scale(r.Bound, max(r.Size.Limit, r.Size.Request))
		return f.minAllowedFix(r.Container, name, most.RoundDown(name))
	case r.Field == admission.Max:
		return "set bounds at which the limits add up to at most " + r.Bound.RoundDown(name).Text(name)
	case r.Container != "":
		fix := f.minAllowedFix(r.Container, name, least)
		if _, high := f.bounds(r.Container, name); high > 0 && high < least {
			fix += " and raise maxAllowed to that"
		}
		return fix
	}
	return "raise minAllowed until the requests add up to " + least.Text(name)
}
