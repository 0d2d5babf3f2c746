package checks

import (
	"fmt"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/suggest"
)

// DanglingTarget is reported by the loader too, for an output that a kustomization would move.
var DanglingTarget = Check{
	Name:    "dangling-target",
	Default: finding.Warning,
	When:    "A hand-written VPA targets something that is not in an input that has workloads. Or a kustomization with a `namespace` lists the output of an expansion.",
	Why:     "A VPA with no target does nothing, and says so only in its status. kustomize causes this: `namePrefix` renames the workload but not `targetRef.name`.",
	Fix:     "Correct `targetRef`, or delete the VPA and opt the workload in. List a workload that is made elsewhere under `targets`.",
	Run: func(p *Pass) {
		if len(p.Workloads) == 0 {
			return
		}
		for _, vpa := range p.Kept {
			if target := vpa.VPA.Target; !vpa.IsManagedVPA() && p.Graph.Find(vpa, target) == nil {
				p.report(vpa, danglingFix(p, target.Kind, target.Name), "its target, %s %s, is not in the input", target.Kind, target.Name)
			}
		}
	},
}

func danglingFix(p *Pass, kind, name string) string {
	// Many dangling VPAs in a large tree must not cost their product.
	const mostCompared = 200
	var names []string
	for _, w := range p.Workloads[:min(len(p.Workloads), mostCompared)] {
		if w.Kind == kind && w.Name != name {
			names = append(names, w.Name)
		}
	}
	if nearest, ok := suggest.Nearest(name, names); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "correct targetRef, or delete the VPA"
}
