package checks

import (
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/finding"
)

// updaterMinReplicas is the default of the updater's --min-replicas.
const updaterMinReplicas = 2

var singleReplica = Check{
	Name:    "single-replica",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, and the workload runs fewer pods than `updatePolicy.minReplicas`, by default 2. " +
		"Under an HPA, its `minReplicas` counts. DaemonSets, Jobs and workloads that scale to zero are not reported.",
	Why: "VPA's updater leaves such pods alone, so they are resized only when something else restarts them.",
	Fix: "Run more replicas, use the profile `initial`, or set `updatePolicy.minReplicas: 1` in the profile and accept the downtime.",
	Run: func(p *Pass) {
		for _, w := range p.Rendered {
			needed := int(ptr.Deref(w.Rendered.Spec.UpdatePolicy.MinReplicas, updaterMinReplicas))
			if replicas := w.replicas(); w.evicts() && replicas > 0 && replicas < needed {
				p.report(w.Object, "add replicas, use the profile initial, or lower updatePolicy.minReplicas",
					"mode %s needs %d replicas to update a running pod, and this has %d", w.mode(), needed, replicas)
			}
		}
	},
}
