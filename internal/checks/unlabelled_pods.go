package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var unlabelledPods = Check{
	Name:    "unlabelled-pods",
	Default: finding.Warning,
	When:    "The target is a CronJob whose pod template has no labels.",
	Why: "VPA finds a CronJob's pods by those labels. " +
		"With none it never matches a pod, however often the job runs.",
	Fix: "Put a label that no other pods have under `spec.jobTemplate.spec.template.metadata.labels`.",
	run: func(p *pass) {
		for _, v := range p.vpas {
			if v.workload != nil && v.workload.HasNoSelector() {
				cause, fix := kube.ExplainNoSelector(v.workload.Ref)
				p.reportVPA(v, fix, "%s", cause)
			}
		}
	},
}
