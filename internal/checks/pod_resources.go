package checks

import "github.com/vpagen/vpagen/internal/finding"

var podResources = Check{
	Name:    "pod-resources",
	Default: finding.Warning,
	When:    "The pod template sets `resources` for the pod as a whole.",
	Why:     "VPA sizes containers and ignores the pod's own resources. If the containers' requests grow past them, the API server refuses the pod.",
	Fix:     "Move the resources to the containers, or opt the workload out.",
	Run: func(p *Pass) {
		for _, w := range p.Rendered {
			if w.Template != nil && w.Template.HasPodResources {
				p.report(w.Object, "move them to the containers, or opt out", "it has pod-level resources, which VPA does not support")
			}
		}
	},
}
