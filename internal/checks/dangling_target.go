package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/suggest"
)

// DanglingTarget is reported by the loader too, for an output that a kustomization would move.
var DanglingTarget = Check{
	Name:    "dangling-target",
	Default: finding.Warning,
	When: "A hand-written VPA targets something that is not in an input that has workloads. " +
		"Or a kustomization with a `namespace` lists the output of an expansion.",
	Why: "A VPA with no target does nothing, and says so only in its status. " +
		"kustomize causes this: `namePrefix` renames the workload but not `targetRef.name`.",
	Fix: "Correct `targetRef`. If a chart makes the workload, pass `--expand`. If an operator does, [import the " +
		"VPA](../guides/importing.md), or list the workload under `targets` with `profile: none`.",
	run: func(p *pass) {
		if len(p.Workloads) == 0 {
			return
		}
		hasUnfollowed := slices.ContainsFunc(p.Graph.Objects, func(o *kube.Object) bool {
			return o.Deploys != nil && !o.Deploys.Followed
		})
		for _, v := range p.vpas {
			// Other checks report a target that is not named, or is no workload.
			if v.workload != nil || v.target.Kind == "" || v.target.Name == "" {
				continue
			}
			if cause, _ := p.whyUnscalable(v.target); cause == "" {
				p.reportVPA(v, danglingFix(p, v.target, hasUnfollowed),
					"its target, %s %s, is not in the input", v.target.Kind, v.target.Name)
			}
		}
	},
}

func danglingFix(p *pass, target finding.Ref, hasUnfollowed bool) string {
	if kind := misspeltKind(target.Kind); kind != "" {
		return fmt.Sprintf("did you mean the kind %q?", kind)
	}
	// Comparing every dangling VPA with every workload would be quadratic.
	const maxCompared = 200
	var names []string
	for _, w := range p.Workloads[:min(len(p.Workloads), maxCompared)] {
		if w.Kind == target.Kind && w.Name != target.Name {
			names = append(names, w.Name)
		}
	}
	if nearest, ok := suggest.Nearest(target.Name, names); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	const madeElsewhere = "if an operator or a chart makes it, run vpagen import, " +
		"or list it under targets with profile: none; else correct targetRef"
	if hasUnfollowed {
		return "pass --expand to see what is deployed; " + madeElsewhere
	}
	return madeElsewhere
}

// misspeltKind returns the built-in kind that a name differs from in its letter case alone, or "".
func misspeltKind(name string) string {
	for _, kind := range kube.BuiltinKinds {
		if kind.Kind != name && strings.EqualFold(kind.Kind, name) {
			return kind.Kind
		}
	}
	return ""
}
