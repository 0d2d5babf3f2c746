package checks

import "github.com/vpagen/vpagen/internal/finding"

// JobEviction is exported for the fit that prevents it.
var JobEviction = Check{
	Name:    "job-eviction",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, and the target is a Job or a CronJob " +
		"that runs at least `updatePolicy.minReplicas` pods at once, by default 2.",
	Why: "The updater evicts a Job's pods like any others. " +
		"Their work is lost, and each eviction counts against `backoffLimit`.",
	Fix: "Use mode Initial, which sizes each pod as it starts.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if v.evictsJob() {
				p.reportVPA(v, "use mode Initial", "%s", v.jobHarm())
			}
		}
	},
}

func (v *vpa) evictsJob() bool {
	return v.evicts() && v.workload.Pods.Parallelism > 0 && !v.hasTooFewPods()
}

func (v *vpa) jobHarm() string {
	return "mode " + string(v.mode()) + " may evict the pods of a running job, and their work is lost"
}
