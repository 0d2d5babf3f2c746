package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var misreadTarget = Check{
	Name:    "misread-target",
	Default: finding.Warning,
	When: "The target is a custom kind with the name of a built-in one, " +
		"such as OpenKruise's DaemonSet or Volcano's Job. " +
		"Or a hand-written VPA names a custom kind with no `apiVersion`.",
	Why: "VPA knows the built-in kinds by their name alone, and every other by its group. It recommends nothing, " +
		"or acts on a built-in workload of the same name.",
	Fix: "No VPA can reach such a kind: opt the workload out, and set its requests by hand. " +
		"Add a missing `apiVersion`.",
	run: func(p *pass) {
		for _, v := range p.vpas {
			switch cause := kube.WhyMisread(v.target); {
			case cause == "" || v.target.Kind == "":
			case v.target.APIVersion != "":
				remove := v.wording("opt it out with the profile none", "delete the VPA")
				p.reportVPA(v, remove+", and set the requests by hand", "%s", cause)
			case v.workload != nil:
				p.reportVPA(v, "add apiVersion: "+v.workload.APIVersion+" to targetRef", "%s", cause)
			}
		}
	},
}
