package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Target returns what the recommender would like for a container, before any bound.
type Target func(container string, name corev1.ResourceName) Amount

// recommenderMinimum returns the least that the recommender gives a pod by default.
// It splits that among the containers.
func recommenderMinimum(name corev1.ResourceName) Amount {
	if name == corev1.ResourceCPU {
		return 25
	}
	return 250 << 20
}

// Resizer is VPA's admission controller, for one VPA.
type Resizer struct {
	Spec   *vpav1.VerticalPodAutoscalerSpec
	Ranges Ranges
}

// Idle is the target of a pod that uses next to nothing.
func (r Resizer) Idle(pod Pod) Target {
	var sized Amount
	for _, c := range pod.Containers {
		if !policy.IsOff(policy.For(r.Spec, c.Name)) {
			sized++
		}
	}
	return func(_ string, name corev1.ResourceName) Amount { return recommenderMinimum(name) / sized }
}

// Unbounded is a target above what any machine has.
func Unbounded(_ string, name corev1.ResourceName) Amount { return recommenderMinimum(name) << 20 }

// Smallest returns the smallest pod that VPA can make.
func (r Resizer) Smallest(pod Pod) Pod { return r.Resize(pod, r.Idle(pod)) }

// Largest returns the largest pod that VPA can make.
func (r Resizer) Largest(pod Pod) Pod { return r.Resize(pod, Unbounded) }

// Extremes returns the targets at which a pod is furthest from its size, under any floor of the recommender:
// all at the least, all at the most, and each container or resource against the others.
func Extremes(pod Pod) []Target {
	split := func(isHigh func(container string, name corev1.ResourceName) bool) Target {
		return func(container string, name corev1.ResourceName) Amount {
			if isHigh(container, name) {
				return Unbounded(container, name)
			}
			return recommenderMinimum(name) / 25
		}
	}
	var targets []Target
	for _, high := range []bool{false, true} {
		targets = append(targets, split(func(string, corev1.ResourceName) bool { return high }),
			split(func(_ string, name corev1.ResourceName) bool { return (name == corev1.ResourceCPU) == high }))
		for _, c := range pod.Containers {
			targets = append(targets, split(func(container string, _ corev1.ResourceName) bool {
				return (container == c.Name) == high
			}))
		}
	}
	return targets
}

// PanicsOn returns the container on which VPA 1.8 panics at a target, or "". That is an excluded container
// with a request, when the others have to be scaled to a LimitRange's bounds on the pod.
// The cause is an assignment to a nil map in VPA's capping.go.
func (r Resizer) PanicsOn(pod Pod, target Target) string {
	return cmp.Or(r.PanicsOver(pod, corev1.ResourceCPU, target), r.PanicsOver(pod, corev1.ResourceMemory, target))
}

// PanicsOver is PanicsOn for the bounds on one resource.
func (r Resizer) PanicsOver(pod Pod, name corev1.ResourceName, target Target) string {
	i := slices.IndexFunc(pod.Containers, func(c Container) bool {
		return policy.IsOff(policy.For(r.Spec, c.Name)) && c.CPU.Request+c.Memory.Request > 0
	})
	if i < 0 || r.podScale(pod, name, r.recommended(pod, name, target)) == nil {
		return ""
	}
	return pod.Containers[i].Name
}

// Resize returns the pod as VPA has it created.
func (r Resizer) Resize(pod Pod, target Target) Pod {
	resized := Pod{slices.Clone(pod.Containers), pod.InitContainers}
	if policy.ModeOf(r.Spec) != vpav1.UpdateModeOff {
		for _, name := range kube.Resources {
			for i, request := range r.requests(pod, name, target) {
				if request != unchanged {
					*resized.Containers[i].Size(name) = r.withRequest(&pod.Containers[i], name, request)
				}
			}
		}
	}
	for i := range resized.Containers {
		r.boost(&pod.Containers[i], &resized.Containers[i])
	}
	return resized
}

// recommended returns the recommender's target for each container, or zero where it has none.
func (r Resizer) recommended(pod Pod, name corev1.ResourceName, target Target) []Amount {
	requests := make([]Amount, len(pod.Containers))
	for i, c := range pod.Containers {
		if entry := policy.For(r.Spec, c.Name); policy.Controls(entry, name) {
			requests[i] = withinBounds(target(c.Name, name), entry, name)
		}
	}
	return requests
}

// unchanged stands for a request that VPA leaves alone.
const unchanged Amount = -1

// requests returns one for each container. The order of the steps is VPA's:
// its own bounds come after a LimitRange's, and so win.
func (r Resizer) requests(pod Pod, name corev1.ResourceName, target Target) []Amount {
	requests := r.recommended(pod, name, target)
	for i, c := range pod.Containers {
		// Under a LimitRange on pods, VPA takes an excluded container's request for its target.
		if policy.IsOff(policy.For(r.Spec, c.Name)) && r.Ranges.BoundPods() {
			requests[i] = c.Size(name).Request
		}
	}
	scale := r.podScale(pod, name, requests)
	low, high := r.Ranges.Narrowest(kube.PerContainer, name)
	for i, c := range pod.Containers {
		size := *c.Size(name)
		entry := policy.For(r.Spec, c.Name)
		// Scaling a pod also reaches a resource that is not controlled, and starts that from zero.
		if requests[i] == 0 && (scale == nil || len(policy.Controlled(entry)) == 0) {
			requests[i] = unchanged
			continue
		}
		if scale != nil {
			requests[i] = scale(requests[i])
		}
		withinRange := capped(max(requests[i], low, size.requestFor(low)), size.requestFor(high))
		requests[i] = withinBounds(withinRange, entry, name)
		if policy.KeepsLimits(entry) {
			requests[i] = capped(requests[i], size.Limit)
		}
	}
	return requests
}

// BoundPods reports whether there is a min or a max for a pod as a whole.
func (r Ranges) BoundPods() bool {
	for _, limit := range r.limits(kube.PerPod) {
		if limit.Min != (kube.Amounts{}) || limit.Max != (kube.Amounts{}) {
			return true
		}
	}
	return false
}

func withinBounds(amount Amount, entry *vpav1.ContainerResourcePolicy, name corev1.ResourceName) Amount {
	return capped(max(amount, AmountOf(name, entry.MinAllowed[name])), AmountOf(name, entry.MaxAllowed[name]))
}

// podScale returns how VPA moves requests toward a LimitRange's bounds on a pod, or nil if it does not.
// It counts no sidecar, and leaves a pod with no limit alone.
func (r Resizer) podScale(pod Pod, name corev1.ResourceName, requests []Amount) func(Amount) Amount {
	var total Size
	for i, c := range pod.Containers {
		total = total.plus(Size{requests[i], c.Size(name).limitFor(requests[i])})
	}
	switch low, high := r.Ranges.Narrowest(kube.PerPod, name); {
	case total.Limit == 0:
	case total.Request < low && name == corev1.ResourceCPU:
		return func(a Amount) Amount { return a.ScaleUp(low, total.Request) }
	case total.Request < low:
		return func(a Amount) Amount { return a.Scale(low, total.Request) }
	case high > 0 && total.Limit > high:
		return func(a Amount) Amount { return a.Scale(high, total.Limit) }
	case total.Limit < low:
		return func(a Amount) Amount { return a.Scale(low, total.Limit) }
	}
	return nil
}

// limitFor returns the limit that keeps the size's ratio at another request.
func (s Size) limitFor(request Amount) Amount {
	if s.Limit == 0 {
		return 0
	}
	return request.Scale(s.Limit, cmp.Or(s.Request, s.Limit))
}

// requestFor is the reverse of limitFor.
func (s Size) requestFor(limit Amount) Amount {
	if s.Limit == 0 {
		return 0
	}
	return limit.Scale(cmp.Or(s.Request, s.Limit), s.Limit)
}

func (r Resizer) withRequest(c *Container, name corev1.ResourceName, request Amount) Size {
	if request == 0 || policy.KeepsLimits(policy.For(r.Spec, c.Name)) {
		return Size{request, c.Size(name).Limit}
	}
	return Size{request, c.Size(name).limitFor(request)}
}

// Boost returns the startup boost of a container, or nil.
func (r Resizer) Boost(container string) *vpav1.GenericStartupBoost {
	entry := policy.For(r.Spec, container)
	if boost := cmp.Or(entry.StartupBoost, r.Spec.StartupBoost); boost != nil && !policy.IsOff(entry) {
		return boost.CPU
	}
	return nil
}

// boost applies the startup boost, which ignores bounds and LimitRanges, and acts in mode Off too.
func (r Resizer) boost(written, resized *Container) {
	request := cmp.Or(resized.CPU.Request, written.CPU.Request)
	switch boost := r.Boost(written.Name); {
	case boost == nil:
		return
	case boost.Factor != nil:
		request = request.Scale(Amount(max(*boost.Factor, 1)), 1)
	case boost.Quantity != nil:
		request = request.Plus(AmountOf(corev1.ResourceCPU, *boost.Quantity))
	}
	keepsLimit := policy.KeepsLimits(policy.For(r.Spec, written.Name))
	if limit := written.CPU.Limit; keepsLimit && limit > 0 && request > limit {
		request = max(limit-1, 1)
	}
	if request > 0 {
		resized.CPU = r.withRequest(written, corev1.ResourceCPU, request)
	}
}
