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

// A forecast is a VPA that changes pods, and the pod that it starts from.
type forecast struct {
	*vpa
	admission.Resizer
	written admission.Pod
}

// forecasts yields one for each VPA that changes pods whose sizes are known, if keep selects it.
func (t *Tree) forecasts(keep func(*vpa) bool) iter.Seq[forecast] {
	return func(yield func(forecast) bool) {
		for _, v := range t.working {
			if len(containersOf(v.workload)) == 0 || v.workload.Template.HasPodResources || !keep(v) || v.workload.Template.HasPlaceholder() {
				continue
			}
			f := forecast{vpa: v, Resizer: admission.Resizer{Spec: v.spec, Ranges: t.rangesOf(v.workload)}}
			if !v.acts() && !f.boosts() {
				continue
			}
			f.written = admission.NewPod(v.workload.Template, f.Ranges)
			if !yield(f) {
				return
			}
		}
	}
}

func (t *Tree) rangesOf(w *kube.Workload) admission.Ranges {
	if t.ranges == nil {
		t.ranges = t.byNamespace(func(o *kube.Object) bool { return o.LimitRange != nil })
	}
	return t.ranges[t.Graph.Namespace(w.Object)]
}

func (f forecast) boosts() bool {
	return slices.ContainsFunc(f.workload.Template.Containers, func(c kube.Container) bool { return f.Boost(c.Name) != nil })
}

// bounds returns those of a container that VPA sizes. Each is zero if there is none.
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
