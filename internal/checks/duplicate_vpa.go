package checks

import "github.com/vpagen/vpagen/internal/finding"

var duplicateVPA = Check{
	Name:    "duplicate-vpa",
	Default: finding.Error,
	When: "A hand-written VPA targets a workload that opts in by its own annotation, or as one of `targets`. " +
		"If the opt-in comes from a Namespace or a rule, the hand-written VPA wins and nothing is reported.",
	Why: "With two VPAs on one workload, which of them acts is undefined.",
	Fix: "Delete the hand-written VPA, and set `vpagen.dev/name` to its name to keep its history. Or opt the workload out with `none`.",
	Run: func(p *Pass) {
		for _, w := range p.Rendered {
			for _, rival := range w.HandWritten {
				p.report(w.Object, "delete it and keep its history with vpagen.dev/name: "+rival.Name+", or opt out with none",
					"the hand-written VerticalPodAutoscaler %s%s has the same target", rival.Name, whereIs(rival))
			}
		}
	},
}
