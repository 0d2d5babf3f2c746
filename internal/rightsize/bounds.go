package rightsize

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/source"
)

// warnOfBounds warns of each VPA bound that the new requests would move, because it is a percentage of a request.
// It finds them by rendering the builds before and after.
func (b *builds) warnOfBounds(after objects) {
	type build struct {
		input  *source.Input
		config *profiles.Config
	}
	rendered := map[build]map[kube.Key]*vpav1.VerticalPodAutoscaler{}
	vpaOf := func(s *subject, in objects) *vpav1.VerticalPodAutoscaler {
		at := build{in.inputs[s.deployment.ID], s.config}
		if rendered[at] == nil {
			rendered[at] = map[kube.Key]*vpav1.VerticalPodAutoscaler{}
			for _, d := range fn.Render(at.input.Objects(), s.config, fn.Options{Namespace: b.Namespace}).Decisions {
				rendered[at][kube.KeyOf(d.Workload.Namespace, d.Workload)] = d.VPA
			}
		}
		return rendered[at][s.runners()[len(s.Rollouts)].Key("")]
	}
	for _, s := range b.subjects {
		isBounded := func(t instance) bool { return t.vpa != nil && t.vpa.IsManagedVPA() && t.vpa.Bounded }
		if len(s.sizing.Written) > 0 && slices.ContainsFunc(s.instances, isBounded) {
			b.compareBounds(s, vpaOf(s, b.before), vpaOf(s, after))
		}
	}
}

func (p *planner) compareBounds(s *subject, old, next *vpav1.VerticalPodAutoscaler) {
	switch {
	case old == nil:
		p.warnAt(s, "its VPA does not render from these sources, so a percentage bound may move unseen",
			"pass its config with --config")
	case next == nil:
		p.warnAt(s, "with the new requests its VPA no longer renders", "run vpagen check to see why")
	default:
		for _, o := range s.sizing.Outcomes {
			was, is := policy.For(&old.Spec, o.Container), policy.For(&next.Spec, o.Container)
			p.compareBound(s, o, evidence.MinAllowed, was.MinAllowed, is.MinAllowed)
			p.compareBound(s, o, evidence.MaxAllowed, was.MaxAllowed, is.MaxAllowed)
		}
	}
}

func (p *planner) compareBound(s *subject, o decide.Outcome, bound evidence.Bound, was, is corev1.ResourceList) {
	from := evidence.Units(o.Resource, was[o.Resource])
	to := evidence.Units(o.Resource, is[o.Resource])
	if from != to && o.IsRegular {
		message := fmt.Sprintf("%s.%s of container %s is a percentage of the request, and moves %s",
			bound, o.Resource, o.Container, evidence.Change(o.Resource, from, to))
		p.warnAt(s, message, "make it an amount to hold it still")
	}
}

func (p *planner) warnAt(s *subject, message, fix string) {
	p.plan.warn(finding.Finding{Object: s.Ref, Position: s.Position, Message: message, Fix: fix})
}
