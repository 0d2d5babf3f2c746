package checks

import "github.com/vpagen/vpagen/internal/finding"

var onlyPod = Check{
	Name:    "only-pod",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, `updatePolicy.minReplicas` is 1, " +
		"and the workload may run one pod. " +
		"Under an HPA, its `minReplicas` counts.",
	Why: "An eviction starts no new pod first, so the workload is down until the next one is ready. " +
		"InPlaceOrRecreate evicts too, whenever a resize fails or the node has no room.",
	Fix: "Run more replicas, or use the profile `initial`.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if v.evicts() && v.minReplicas() <= 1 && replicas(v.workload) == 1 {
				p.reportVPA(v, "add replicas, or use "+v.wording("the profile initial", "mode Initial"),
					"with minReplicas: 1, mode %s may evict %s only pod, which is downtime", v.mode(),
					v.wording("its", "its target's"))
			}
		}
	},
}
