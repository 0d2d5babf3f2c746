package decide

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// enforcePodRules checks each pod as it would be after the changes, and refuses those that would harm it.
// It reports whether all passed.
func enforcePodRules(workloads []*Workload) (passed bool) {
	passed = true
	for _, w := range workloads {
		if slices.ContainsFunc(w.Values, (*Value).isWritten) && !w.enforcePodRules() {
			passed = false
		}
	}
	return passed
}

func (v *Value) isWritten() bool { return v.Request.To > 0 || v.Limit.To > 0 }

// refuse keeps the next round from changing the value's places again.
func (v *Value) refuse(format string, args ...any) {
	for _, place := range []*Place{v.Request, v.Limit} {
		if place.To > 0 && place.refusal == "" {
			place.refusal = fmt.Sprintf(format, args...)
		}
	}
}

func (w *Workload) enforcePodRules() (passed bool) {
	resized := w.Resized()
	before, after := admission.NewPod(w.Template, w.Ranges), admission.NewPod(resized, w.Ranges)
	sizes := slices.Concat(after.Containers, after.InitContainers)
	written := slices.DeleteFunc(slices.Clone(w.Values), func(v *Value) bool { return !v.isWritten() })
	for i, v := range w.Values {
		if harm := v.harm(*sizes[i/len(kube.Resources)].Size(v.Resource)); harm != "" {
			v.refuse("%s %s", w.Name, harm)
			return false
		}
	}
	for _, name := range kube.Resources {
		for _, refusal := range newRefusals(w.Ranges.Refusals(before, name), w.Ranges.Refusals(after, name)) {
			for _, v := range slices.Backward(written) {
				if v.Resource == name && (refusal.Container == "" || refusal.Container == v.Container.Name) {
					v.refuse("the %s of LimitRange %s would refuse the pods of %s",
						refusal.Field, refusal.LimitRange.Name, w.Name)
					return false
				}
			}
		}
	}
	if !w.guaranteed && w.isGuaranteed(resized) {
		w.keepBurstable(written)
		return false
	}
	return true
}

// harm says what is wrong with a value's new size, or returns "".
func (v *Value) harm(size admission.Size) string {
	if !v.isWritten() {
		return ""
	}
	to := v.To()
	limitMayFall := v.policy().Limit == profiles.LimitFollow && v.IsRegular()
	switch {
	case v.need.frozen:
		return "would change too, although " + v.need.held
	case size.Limit > 0 && size.Request > size.Limit:
		return "would have a request above its limit"
	case v.Workload.guaranteed && size.Request != size.Limit:
		return "would no longer be Guaranteed"
	case to.Limit < v.From.Limit && !limitMayFall, to.Limit > 0 && v.From.Limit == 0:
		return "would get a lower limit in container " + v.Container.Name
	case to.Request < min(v.From.Request, v.need.amount):
		return "would get less than it needs"
	}
	return ""
}

// newRefusals returns the refusals that the changes cause. A LimitRange that refuses the pod already may be out of
// date, or meant for another cluster.
func newRefusals(before, after []admission.Refusal) []admission.Refusal {
	return slices.DeleteFunc(after, func(r admission.Refusal) bool {
		return slices.ContainsFunc(before, func(old admission.Refusal) bool {
			return old.LimitRange == r.LimitRange && old.Field == r.Field && old.Container == r.Container
		})
	})
}

// keepBurstable holds one request a unit under its limit. Otherwise the pod would become Guaranteed,
// and the next run would raise its limits too.
func (w *Workload) keepBurstable(written []*Value) {
	for _, v := range slices.Backward(written) {
		if v.From.Request < v.From.Limit && v.Request.To > 1 {
			v.Request.ceiling = bound{v.Request.To - 1, "held just under its limit, so that the pod stays Burstable"}
			return
		}
	}
	written[len(written)-1].refuse("%s would become Guaranteed", w.Name)
}
