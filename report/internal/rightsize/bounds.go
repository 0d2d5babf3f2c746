package rightsize

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// warnOfBounds warns of each VPA bound that the new requests would move, because it is a percentage of a request.
// It finds them by rendering the sources before and after the changes.
func (p *planner) warnOfBounds() {
	changed := map[*sources.Load][]*subject{}
	for _, s := range p.subjects {
		hasVPA := len(s.Observations) > 0 && s.Observations[0].VPA != nil
		if !s.Indirect && hasVPA && slices.ContainsFunc(s.Values, (*decide.Value).Changes) {
			changed[s.source.Load] = append(changed[s.source.Load], s)
		}
	}
	for load, subjects := range changed {
		before := p.render(load, subjects, func(s *subject) *kube.Template { return s.Template })
		after := p.render(load, subjects, (*subject).Resized)
		for _, s := range subjects {
			if vpa := s.Observations[0].VPA; vpa.IsManagedVPA() {
				target := kube.KeyOf(s.source.Namespace, vpa.Target)
				p.compareBounds(s, vpa, before[target], after[target])
			}
		}
	}
}

type vpasByTarget map[kube.Key]*vpav1.VerticalPodAutoscaler

// render returns a load's VPAs, with the subjects' templates replaced by those from templateOf.
func (p *planner) render(
	load *sources.Load, subjects []*subject, templateOf func(*subject) *kube.Template,
) vpasByTarget {
	for _, s := range subjects {
		if template := s.source.Pods.Template(s.Template.Path); template != nil {
			original := *template
			*template = *templateOf(s)
			defer func() { *template = original }()
		}
	}
	result := stream.Render(load.Input, stream.Options{Options: fn.Options{Namespace: p.Namespace}})
	vpas := vpasByTarget{}
	for _, decision := range result.Decisions {
		vpas[kube.KeyOf(decision.Workload.Namespace, decision.Workload)] = decision.VPA
	}
	return vpas
}

func (p *planner) compareBounds(s *subject, deployed *live.VPA, old, next *vpav1.VerticalPodAutoscaler) {
	switch {
	case old == nil && deployed.Bounded:
		p.warnAt(s, "its VPA does not render from these sources, so a percentage bound may move unseen",
			"pass its config with --config")
	case old != nil && next == nil:
		p.warnAt(s, "with the new requests its VPA no longer renders", "run vpagen check to see why")
	case old != nil:
		for _, v := range s.Values {
			if v.IsRegular() {
				was, is := policy.For(&old.Spec, v.Container.Name), policy.For(&next.Spec, v.Container.Name)
				p.compareBound(s, v, live.MinAllowed, was.MinAllowed, is.MinAllowed)
				p.compareBound(s, v, live.MaxAllowed, was.MaxAllowed, is.MaxAllowed)
			}
		}
	}
}

func (p *planner) compareBound(s *subject, v *decide.Value, bound live.Bound, was, is corev1.ResourceList) {
	text := func(bounds corev1.ResourceList) string {
		if amount, set := bounds[v.Resource]; set {
			return live.Text(v.Resource, live.Units(v.Resource, amount))
		}
		return "none"
	}
	if text(was) != text(is) {
		message := fmt.Sprintf("%s.%s of container %s is a percentage of the request, and moves from %s to %s",
			bound, v.Resource, v.Container.Name, text(was), text(is))
		p.warnAt(s, message, "make it an amount to hold it still")
	}
}
