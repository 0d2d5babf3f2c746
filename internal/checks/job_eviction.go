package checks

import "github.com/vpagen/vpagen/internal/finding"

var jobEviction = Check{
	Name:    "job-eviction",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, and the target is a Job or a CronJob " +
		"that runs at least `updatePolicy.minReplicas` pods at once, by default 2.",
	Why: "The updater evicts a Job's pods like any others. " +
		"Their work is lost, and each eviction counts against `backoffLimit`.",
	Fix: "Use mode Initial, which sizes each pod as it starts.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if v.evicts() && v.workload.Pods.Parallelism > 0 && !v.hasTooFewPods() {
				p.reportVPA(v, "use mode Initial",
					"mode %s may evict the pods of a running job, and their work is lost", v.mode())
			}
		}
	},
}
