package checks

import "github.com/vpagen/vpagen/internal/finding"

var invalidVPA = Check{
	Name:    "invalid-vpa",
	Default: finding.Warning,
	When: "A hand-written VPA breaks a rule that [a profile is held to](config.md#what-the-cluster-accepts), or has " +
		"an `apiVersion` that `vpaVersion` does not serve.",
	Why: "The cluster refuses it, or ignores a part of it. " +
		"It still wins over a rule, so its workload may have no VPA at all.",
	Fix: "Correct what the finding names.",
	run: func(p *pass) {
		for _, v := range p.vpas {
			if v.rendered != nil {
				continue
			}
			if !p.Serves(v.subject.APIVersion) {
				p.reportVPA(v, "use apiVersion: autoscaling.k8s.io/v1",
					"VPA no longer serves %.100s", v.subject.APIVersion)
			}
			faults := v.faults
			if v.spec != nil {
				faults = append(faults, p.Validate(v.spec)...)
			}
			for _, fault := range faults {
				p.reportVPA(v, "", "%s", fault)
			}
		}
	},
}
