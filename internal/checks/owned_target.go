package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var ownedTarget = Check{
	Name:    "owned-target",
	Default: finding.Warning,
	When: "The target's controller is a workload, or a kind that can be scaled. Manifests seldom show an owner, so " +
		"`vpactl` looks for one in the cluster.",
	Why: "VPA takes only the topmost owner that can be scaled as a target, and recommends nothing for the others.",
	Fix: "Target the owner that the finding names.",
	run: func(p *pass) {
		for _, v := range p.vpas {
			if v.workload == nil {
				continue
			}
			if owner := p.Graph.ScalableOwner(v.workload); owner != nil {
				cause, fix := kube.ExplainOwned(v.target, *owner)
				p.reportVPA(v, fix, "%s", cause)
			}
		}
	},
}
