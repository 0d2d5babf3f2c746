package decide

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
)

// checkPod returns the constraints that keep a pod from the first harm which its new sizes would do.
func checkPod(pod Pod, values []value, s Sizing) Constraints {
	if len(s.Written) == 0 {
		return Constraints{}
	}
	before := admission.NewPod(pod.Template, pod.Ranges)
	after := admission.NewPod(s.After, pod.Ranges)
	sized := slices.Concat(after.Containers, after.InitContainers)
	for i, v := range values {
		if harm := v.harm(s.Outcomes[i], *sized[i/len(kube.Resources)].Size(v.resource)); harm.IsSet() {
			return holdAll([]value{v}, s, Reason{Code: Shared, Who: pod.Name, Cause: &harm})
		}
	}
	for _, name := range kube.Resources {
		own := slices.DeleteFunc(slices.Clone(values), func(v value) bool { return v.resource != name })
		for _, refusal := range newRefusals(pod.Ranges.Refusals(before, name), pod.Ranges.Refusals(after, name)) {
			for _, v := range slices.Backward(own) {
				held := holdAll([]value{v}, s,
					Reason{Code: LimitRange, Who: refusal.LimitRange.Name, Detail: string(refusal.Field)})
				if cmp.Or(refusal.Container, v.container.Name) == v.container.Name && len(held.Holds) > 0 {
					return held
				}
			}
		}
		for _, run := range pod.Runs {
			room, total := admission.AmountOf(name, run.Node[name]), after.Total(name).Request
			if run.Node != nil && total > room && total > before.Total(name).Request {
				return holdRaises(values, name, s, Reason{Code: NodeTooSmall, Detail: room.Text(name)})
			}
		}
	}
	if before.QoS() != corev1.PodQOSGuaranteed && after.QoS() == corev1.PodQOSGuaranteed {
		return keepBurstable(values, s)
	}
	return Constraints{}
}

// holdAll holds each place that is written for some values.
func holdAll(values []value, s Sizing, reason Reason) Constraints {
	c := NewConstraints()
	for _, v := range values {
		for _, section := range kube.Sections {
			if s.Written[v.figure(section)] > 0 {
				c.Holds[v.place(section)] = reason
			}
		}
	}
	return c
}

func holdRaises(values []value, name corev1.ResourceName, s Sizing, reason Reason) Constraints {
	var raised []value
	for i, v := range values {
		if o := s.Outcomes[i]; v.resource == name && (o.To.Request > o.From.Request || o.To.Limit > o.From.Limit) {
			raised = append(raised, v)
		}
	}
	return holdAll(raised, s, reason)
}

// harm says what is wrong with a value's new size. That takes a place which it shares with another.
func (v value) harm(o Outcome, size admission.Size) Reason {
	limitMayFall := v.policy().Limit == profiles.LimitFollow && v.isRegular && o.To.Limit >= v.need.smallestLimit
	switch {
	case !o.Changes():
	case v.need.hold.IsSet():
		return v.need.hold
	case v.guaranteed && size.Request != size.Limit:
		return Reason{Code: Guaranteed}
	case size.Limit > 0 && size.Request > size.Limit, o.To.Request < min(v.from.Request, v.need.amount),
		o.To.Limit < v.from.Limit && !limitMayFall, o.To.Limit > 0 && v.from.Limit == 0:
		return Reason{Code: Limit, Amount: v.from.Limit}
	}
	return Reason{}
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
func keepBurstable(values []value, s Sizing) Constraints {
	for _, v := range slices.Backward(values) {
		if request := s.Written[v.figure(kube.Requests)]; v.from.Request < v.from.Limit && request > 1 {
			return Constraints{Ceilings: map[Place]Reason{v.request: {Code: Burstable, Amount: request - 1}}}
		}
	}
	return holdAll(values, s, Reason{Code: Burstable})
}
