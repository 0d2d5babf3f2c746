package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var suspendedDeployer = Check{
	Name:    "suspended-deployer",
	Default: finding.Warning,
	When: "A workload with a VPA comes from a Flux deployer with `suspend: true`, " +
		"or from an Application with `argocd.argoproj.io/skip-reconcile`.",
	Why: "The cluster may not have what Git has. If the namespace was never made, " +
		"the VPA cannot be applied, and that holds up the others in its file.",
	Fix: "Resume the deployer, or annotate it with `vpagen.dev/profile: none` while it is suspended.",
	run: func(p *pass) {
		reported := map[*kube.Object]bool{}
		for _, w := range p.Rendered {
			for _, deployer := range w.Deployers() {
				if deployer.Deploys.Suspended && !reported[deployer] {
					reported[deployer] = true
					p.report(deployer, "resume it, or annotate it with "+p.ProfileAnnotation+": none",
						"it is suspended, so the namespace %s may not exist for its VPAs", w.Namespace)
				}
			}
		}
	},
}
