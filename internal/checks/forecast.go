package checks

import (
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// A forecast predicts the pods that a VPA makes from the pod as it is written.
type forecast struct {
	*vpa
	admission.Resizer
	written admission.Pod
}

// forecasts yields one for each VPA that changes pods whose sizes are known, if keep selects it.
func (in *Input) forecasts(keep func(*vpa) bool) iter.Seq[forecast] {
	return func(yield func(forecast) bool) {
		for _, v := range in.withPods {
			if !keep(v) || !HasKnownSizes(v.workload.Template) {
				continue
			}
			f := forecast{vpa: v, Resizer: admission.Resizer{Spec: v.spec, Ranges: in.RangesOf(v.workload)}}
			if !v.updatesPods() && !f.boosts() {
				continue
			}
			f.written = admission.NewPod(v.workload.Template, f.Ranges)
			if !yield(f) {
				return
			}
		}
	}
}

// HasKnownSizes reports whether the containers' amounts are all quantities, and alone decide the pod's size.
func HasKnownSizes(template *kube.Template) bool {
	return template != nil && len(template.Containers) > 0 && !template.HasPodResources && !template.HasPlaceholder()
}

// RangesOf returns the LimitRanges over a workload.
func (in *Input) RangesOf(w *kube.Workload) admission.Ranges {
	return in.limitRanges[in.Graph.Namespace(w.Object)]
}

func (f forecast) boosts() bool {
	return slices.ContainsFunc(f.workload.Template.Containers, func(c kube.Container) bool {
		return f.Boost(c.Name) != nil
	})
}

// bounds returns a container's minAllowed and maxAllowed. Each is zero if it is not set, or VPA does not control
// the resource.
func (v *vpa) bounds(container string, name corev1.ResourceName) (low, high admission.Amount) {
	entry := policy.For(v.spec, container)
	if !policy.Controls(entry, name) {
		return 0, 0
	}
	return admission.AmountOf(name, entry.MinAllowed[name]), admission.AmountOf(name, entry.MaxAllowed[name])
}

// describeSize returns a text like "a memory request of 768Mi and a limit of 12Gi".
func describeSize(name corev1.ResourceName, size admission.Size) string {
	text := fmt.Sprintf("a %s request of %s", name, size.Request.Text(name))
	if size.Limit > 0 {
		text += " and a limit of " + size.Limit.Text(name)
	}
	return text
}
