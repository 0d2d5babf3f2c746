package checks

import "github.com/vpagen/vpagen/internal/finding"

// PodResources is exported for the fit that prevents it.
var PodResources = Check{
	Name:    "pod-resources",
	Default: finding.Warning,
	When:    "The mode is not Off, and the pod template sets `resources` for the pod as a whole.",
	Why: "VPA sizes containers and ignores the pod's own resources. " +
		"If the containers' requests grow past them, the API server refuses the pod.",
	Fix: "Move the resources to the containers, or use mode Off.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if template := v.workload.Template; v.updatesPods() && template != nil && template.HasPodResources {
				p.reportVPA(v, "move them to the containers, or use mode Off",
					"%s has pod-level resources, which VPA does not support", v.wording("it", "its target"))
			}
		}
	},
}
