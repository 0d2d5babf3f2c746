package checks

import (
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
)

var singleReplica = Check{
	Name:    "single-replica",
	Default: finding.Warning,
	When: "The mode is Recreate, InPlaceOrRecreate or InPlace, " +
		"and the workload runs fewer pods than `updatePolicy.minReplicas`, by default 2. " +
		"Under an HPA, its `minReplicas` counts. DaemonSets, Jobs and workloads that scale to zero are not reported.",
	Why: "VPA's updater leaves such pods alone, even where it could resize them in place. " +
		"They change only when something else restarts them.",
	Fix: "Run more replicas, or use the profile `initial`. " +
		"Set `updatePolicy.minReplicas: 1` only in mode InPlace, " +
		"since the others then [evict the only pod](#only-pod).",
	run: func(p *pass) {
		for _, v := range p.withPods {
			updatesRunningPods := v.evicts() || v.mode() == vpav1.UpdateModeInPlace
			if updatesRunningPods && replicas(v.workload) > 0 && v.hasTooFewPods() {
				reportTooFewReplicas(p, v)
			}
		}
	},
}

func reportTooFewReplicas(p *pass, v *vpa) {
	fix := "add replicas, or use " + v.wording("the profile initial", "mode Initial")
	if !v.evicts() || replicas(v.workload) > 1 {
		fix += ", or lower updatePolicy.minReplicas"
	}
	found := p.reportVPA(v, fix,
		"mode %s needs %d replicas to update a running pod, and %s has %d",
		v.mode(), v.minReplicas(), v.wording("this", "its target"), replicas(v.workload))
	if scalers := v.workload.Scalers; len(scalers) > 0 {
		found.causedBy(scalers[0])
	}
}
