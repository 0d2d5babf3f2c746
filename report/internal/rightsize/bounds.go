package rightsize

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/report/internal/live"
)

// warnOfBounds renders the sources before and after the changes. A bound that differs is a percentage of a request.
func (p *planner) warnOfBounds(matches []*match) {
	before := p.render()
	for _, m := range matches {
		original := *m.template
		*m.template = *resized(m.template, m.decisions)
		defer func() { *m.template = original }()
	}
	after := p.render()
	for _, m := range matches {
		changes := m.changes()
		if len(changes) == 0 || !m.vpa.IsManagedVPA() {
			continue
		}
		target := kube.KeyOf(m.Namespace, m.vpa.Target)
		old, next := before[target], after[target]
		switch {
		case old == nil && m.vpa.Bounded:
			p.plan.warnAt(m, "its VPA does not render from these sources, so a percentage bound may move unseen", "pass its config with --config")
		case old != nil && next == nil:
			p.plan.warnAt(m, "with the new requests its VPA no longer renders", "run vpagen check to see why")
		case old != nil:
			for _, d := range changes {
				was, is := policy.For(&old.Spec, d.container.Name), policy.For(&next.Spec, d.container.Name)
				p.compareBound(m, d, live.MinAllowed, was.MinAllowed, is.MinAllowed)
				p.compareBound(m, d, live.MaxAllowed, was.MaxAllowed, is.MaxAllowed)
			}
		}
	}
}

func (p *planner) render() map[kube.Key]*vpav1.VerticalPodAutoscaler {
	result := stream.Render(p.sources.input, stream.Options{Options: fn.Options{Namespace: p.Namespace}})
	vpas := map[kube.Key]*vpav1.VerticalPodAutoscaler{}
	for _, decision := range result.Decisions {
		vpas[kube.KeyOf(decision.Workload.Namespace, decision.Workload)] = decision.VPA
	}
	return vpas
}

func (p *planner) compareBound(m *match, d *decision, bound live.Bound, was, is corev1.ResourceList) {
	text := func(bounds corev1.ResourceList) string {
		if amount, set := bounds[d.resource]; set {
			return live.Text(d.resource, live.Units(d.resource, amount))
		}
		return "none"
	}
	if text(was) != text(is) {
		p.plan.warnAt(m,
			fmt.Sprintf("%s.%s of container %s is a percentage of the request, and moves from %s to %s", bound, d.resource, d.container.Name, text(was), text(is)),
			"make it an amount to hold it still")
	}
}

func (p *Plan) warnAt(m *match, message, fix string) {
	p.warn(finding.Finding{Object: m.Ref, Position: m.Position, Message: message, Fix: fix})
}
