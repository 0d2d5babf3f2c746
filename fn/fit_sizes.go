package fn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

const insistOnBounds = "to choose your own, set vpagen.dev/min-allowed or vpagen.dev/max-allowed"

// stayGuaranteed has the limits move with the requests, and neither fall. It returns false if a user's bound is in the
// way.
func (f *fitter) stayGuaranteed() bool {
	isFitted := false
	for _, c := range f.written.Containers {
		if !f.inheritsValues(c.Name) || policy.IsOff(f.effectivePolicy(c.Name)) {
			continue
		}
		for _, name := range kube.Resources {
			if !f.narrow(c.Name, boundKey{false, name}, c.Size(name).Request, checks.QoSChange) {
				return false
			}
		}
		f.ensureEntry(c.Name).ControlledValues = new(vpav1.ContainerControlledValuesRequestsAndLimits)
		isFitted = true
		f.setOrigin(policy.Path(c.Name)+controlledValues, fittedFor(checks.QoSChange.Name))
	}
	if !isFitted {
		return true
	}
	// The size of an injected container is unknown. But VPA crashes on an excluded one when it scales a whole pod.
	if others := f.findEntry(policy.AllContainers); others.Mode == nil && !f.ranges.BoundPods() {
		others.Mode = new(vpav1.ContainerScalingModeOff)
		f.setOrigin(policy.Path(policy.AllContainers)+".mode", fittedFor(checks.QoSChange.Name))
	}
	f.fits = append(f.fits, checks.Fit{
		Check: checks.QoSChange.Name, Harm: "its pods are Guaranteed",
		Done:      "the VPA moves their limits too, and lowers nothing below today's size",
		Otherwise: "to choose otherwise, use a profile that sets controlledValues",
	})
	return true
}

func (f *fitter) coverHeaps() {
	const memory = corev1.ResourceMemory
	floor := boundKey{false, memory}
	smallest := f.resizer().Smallest(f.written)
	for i, c := range f.written.Containers {
		heap := f.heapOf(c.Name)
		wanted := checks.HeapFloor(heap, smallest.Containers[i].Memory, f.effectivePolicy(c.Name))
		// Each rule of a LimitRange holds for the written size, which is then the most that is sure to be taken.
		if len(f.ranges) > 0 && !policy.KeepsLimits(f.effectivePolicy(c.Name)) {
			most := max(c.Memory.Request, admission.Amount(heap.Bytes))
			wanted = min(wanted, most.RoundUp(memory))
		}
		if wanted > 0 && f.narrow(c.Name, floor, wanted, checks.FixedHeap) {
			f.fits = append(f.fits, checks.Fit{
				Check: checks.FixedHeap.Name, Harm: fmt.Sprintf("container %s has %s", c.Name, heap.Setting),
				Done:      "its minAllowed is " + wanted.Text(memory),
				Otherwise: "to choose your own, set vpagen.dev/min-allowed",
			})
		}
	}
}

// stayBurstable keeps one request under its limit, where all could reach theirs. The pod would become Guaranteed,
// which no resize in place may do. That costs a millicore, and so gets no finding.
func (f *fitter) stayBurstable() {
	if f.written.QoS() != corev1.PodQOSBurstable || f.resizer().Largest(f.written).QoS() != corev1.PodQOSGuaranteed {
		return
	}
	for _, name := range kube.Resources {
		for _, c := range f.written.Containers {
			most := (c.Size(name).Limit - 1).RoundDown(name)
			if !f.inheritsValues(c.Name) || !policy.Controls(f.effectivePolicy(c.Name), name) {
				continue
			}
			if floor := (boundKey{false, name}); f.bound(c.Name, floor) > most && f.isFree(c.Name, floor) &&
				c.Size(name).Request <= most {
				f.ensureEntry(c.Name).setAmount(floor, most.Quantity(name))
			}
			if f.narrow(c.Name, boundKey{true, name}, most, checks.QoSChange) {
				return
			}
		}
	}
}

// stayInRanges bounds each resource for which a LimitRange would refuse a pod.
func (f *fitter) stayInRanges() {
	var bounded []string
	for _, name := range kube.Resources {
		if len(f.ranges.Refusals(f.written, name)) > 0 || !f.breaksRanges(name) {
			continue
		}
		for _, c := range f.written.Containers {
			least := f.ranges.SmallestRequest(name, c.Size(name).Limit)
			if policy.KeepsLimits(f.effectivePolicy(c.Name)) {
				f.narrow(c.Name, boundKey{false, name}, min(least.RoundUp(name), c.Size(name).Request),
					checks.LimitRange)
			}
		}
		if f.breaksRanges(name) {
			f.shareOutPodBounds(name)
		}
		if !f.breaksRanges(name) {
			bounded = append(bounded, string(name))
		}
	}
	if len(bounded) > 0 {
		f.fits = append(f.fits, checks.Fit{
			Check: checks.LimitRange.Name, Harm: f.rangesHarm(),
			Done:      "the VPA has bounds on " + strings.Join(bounded, " and ") + " that it accepts",
			Otherwise: insistOnBounds,
		})
	}
}

func (f *fitter) rangesHarm() string {
	return "LimitRange " + f.ranges[0].Name + " would refuse some sizes of its pods"
}

// shareOutPodBounds gives each container its part of a LimitRange's bounds on the pod.
func (f *fitter) shareOutPodBounds(name corev1.ResourceName) {
	low, high := f.ranges.Narrowest(kube.PerPod, name)
	total := f.written.Total(name)
	// VPA counts the regular containers alone.
	regular := admission.Pod{Containers: f.written.Containers}.Total(name)
	for _, c := range f.written.Containers {
		size := c.Size(name)
		if low > 0 && size.Request > 0 {
			least := size.Request.ScaleUp(low, regular.Request).RoundUp(name)
			f.narrow(c.Name, boundKey{false, name}, min(least, size.Request), checks.LimitRange)
		}
		if high > 0 && size.Limit > 0 {
			limit := size.Limit + (high-total.Limit)/admission.Amount(len(f.written.Containers))
			most := max(size.Request.Scale(limit, size.Limit).RoundDown(name), size.Request)
			f.narrow(c.Name, boundKey{true, name}, most, checks.LimitRange)
		}
	}
}

// breaksRanges reports whether VPA may make a pod that is refused for a resource, or may crash over it.
func (f *fitter) breaksRanges(name corev1.ResourceName) bool {
	r := f.resizer()
	return len(f.ranges) > 0 && slices.ContainsFunc(admission.Extremes(f.written), func(target admission.Target) bool {
		return len(f.ranges.Refusals(r.Resize(f.written, target), name)) > 0 ||
			r.PanicsOver(f.written, name, target) != ""
	})
}

// harmLeft finds what the bounds have not prevented. If a user's setting may be the cause, a check reports it.
func (f *fitter) harmLeft() (harm checks.Fit, isUnsafe bool) {
	for _, name := range kube.Resources {
		if f.isOwnChoice(name) {
			return harm, false
		}
		if len(f.ranges.Refusals(f.written, name)) == 0 && f.breaksRanges(name) {
			harm = checks.Fit{Check: checks.LimitRange.Name, Harm: f.rangesHarm(), Otherwise: "widen that, or "}
		}
	}
	r, class := f.resizer(), f.written.QoS()
	for _, target := range admission.Extremes(f.written) {
		pod := r.Resize(f.written, target)
		if class != corev1.PodQOSBestEffort && pod.QoS() != class || lowersALimit(f.written, pod) {
			harm = cmp.Or(harm, checks.Fit{Check: checks.QoSChange.Name,
				Harm: "no bounds keep its pods " + string(class) + " with their limits"})
		}
	}
	return harm, harm.Check != ""
}

func (f *fitter) isOwnChoice(name corev1.ResourceName) bool {
	return f.spec.StartupBoost != nil || slices.ContainsFunc(f.written.Containers, func(c admission.Container) bool {
		isInherited := f.inheritsValues(c.Name) && f.isFree(c.Name, boundKey{false, name}) &&
			f.isFree(c.Name, boundKey{true, name})
		return policy.Controls(f.effectivePolicy(c.Name), name) && !isInherited
	})
}

func lowersALimit(before, after admission.Pod) bool {
	for i, c := range before.Containers {
		if after.Containers[i].CPU.Limit < c.CPU.Limit || after.Containers[i].Memory.Limit < c.Memory.Limit {
			return true
		}
	}
	return false
}
