package checks

import (
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var cappedByLimit = Check{
	Name:    "capped-by-limit",
	Default: finding.Warning,
	When: "`controlledValues` is RequestsOnly, and `minAllowed` is above a container's limit, " +
		"or above the one that a LimitRange gives it.",
	Why: "VPA then caps the request at the limit, so it cannot cure a container that runs out of memory.",
	Fix: "Raise the limit.",
	run: func(p *pass) {
		for f := range p.forecasts(mayBeCapped) {
			for _, c := range f.written.Containers {
				reportCaps(p, f, c)
			}
		}
	},
}

func reportCaps(p *pass, f forecast, c admission.Container) {
	if !policy.KeepsLimits(policy.For(f.spec, c.Name)) {
		return
	}
	for _, name := range kube.Resources {
		low, _ := f.bounds(c.Name, name)
		if limit := c.Size(name).Limit; limit > 0 && low > limit {
			p.reportVPA(f.vpa, "raise the limit",
				"the %s limit %s of container %s caps its request below minAllowed %s",
				name, limit.Text(name), c.Name, low.Text(name))
		}
	}
}

// mayBeCapped reports whether a policy has a minAllowed and leaves the limits alone.
func mayBeCapped(v *vpa) bool {
	return v.updatesPods() && slices.ContainsFunc(policy.Entries(v.spec), func(p vpav1.ContainerResourcePolicy) bool {
		return p.MinAllowed != nil && policy.KeepsLimits(&p)
	})
}
