package readiness

import (
	"fmt"
	"slices"
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/live"
)

func (v *Verdict) addReason(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(v.Reasons, reason) {
		v.Reasons = append(v.Reasons, reason)
	}
}

// checkEvidence adds the reasons why the live VPA's evidence is not enough, and the effect of the rendered VPA.
// rendered is nil if the profile would give the workload no VPA.
func (v *Verdict) checkEvidence(rendered *vpav1.VerticalPodAutoscaler, minHistory time.Duration) {
	if v.vpa == nil {
		v.addReason("it has no VPA in view, and so no evidence; give it the profile observe first")
		return
	}
	for _, problem := range v.vpa.Problems {
		// Whether a limit caps a request depends on the profile, so checkLimits judges that anew.
		if problem.Reason != live.CappedByLimit {
			v.addReason("its VPA is not working: %s", problem.Message)
		}
	}
	if rendered == nil || v.vpa.Workload == nil || v.vpa.Workload.Template == nil || len(v.vpa.Containers) == 0 {
		return
	}
	var moves []move
	for _, declared := range v.vpa.Workload.Template.Containers {
		entry := policy.For(&rendered.Spec, declared.Name)
		c := v.vpa.Container(declared.Name)
		for _, name := range kube.Resources {
			switch {
			case !policy.Controls(entry, name):
			case c == nil || c.For(name) == nil:
				v.addReason("container %s has no recommendation for %s", declared.Name, name)
			default:
				m := newMove(declared, name, c.For(name), entry)
				v.checkContainer(c, m, minHistory)
				moves = append(moves, m)
			}
		}
	}
	if *rendered.Spec.UpdatePolicy.UpdateMode != vpav1.UpdateModeOff {
		v.checkLimits(moves)
	}
	v.Effect = effectOf(&rendered.Spec, v.vpa.Workload, moves)
	if v.vpa.Acts && v.Effect != noEffect {
		v.Effect += "; its VPA acts already, so the pods may have moved"
	}
}

// checkContainer asks for what a cut needs, but for a peak: a VPA that acts sees each one as it comes.
func (v *Verdict) checkContainer(c *evidence.Usage, m move, minHistory time.Duration) {
	r := c.For(m.resource)
	v.ByRange = v.ByRange || c.History == nil
	if c.History == nil {
		minHistory = min(minHistory, evidence.TrustedHistory)
	}
	switch doubt := evidence.Judge(*c, m.resource, evidence.Rules{MinHistory: minHistory}).NoCut; {
	case doubt.Code != "" && doubt.Code != evidence.NoPeak:
		v.addReason("container %s is not ready, as %s", c.Container, doubt)
	case r.AtFloor && m.from > 0 && m.to > m.from && m.to == r.Uncapped:
		v.addReason("container %s would be raised from %s to VPA's floor of %s",
			c.Container, evidence.Text(m.resource, m.from), evidence.Text(m.resource, m.to))
	}
}

// checkLimits adds a reason for each request that would stop at its limit, short of what the container needs.
func (v *Verdict) checkLimits(moves []move) {
	for _, m := range moves {
		if m.to < m.wanted {
			v.addReason("the %s limit %s of container %s would cap its request below the target %s; "+
				"raise the limit",
				m.resource, evidence.Text(m.resource, m.to), m.container, evidence.Text(m.resource, m.wanted))
		}
	}
}
