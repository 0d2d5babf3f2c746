package fn

import (
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
)

// Render decides on a VPA for each workload and checks the whole. A nil config means the built-in one.
func Render(objects []Object, config *profiles.Config, options Options) Result {
	if config == nil {
		config = profiles.Builtin()
	}
	r := newRenderer(objects, config, options)
	parallel.Compute(len(r.workloads), func(i int) { r.render(r.workloads[i]) })

	var result Result
	input := r.input
	for i, o := range r.graph.Objects {
		if o.IsManagedVPA() && r.supersedes(o) {
			result.Replaced = append(result.Replaced, i)
		} else if o.VPA != nil && !o.IsLocalConfig() {
			input.Kept = append(input.Kept, o)
		}
	}
	findings := r.findings
	for _, w := range r.workloads {
		findings = append(findings, w.findings...)
		input.Workloads = append(input.Workloads, &w.Workload)
		if w.Rendered != nil {
			input.Rendered = append(input.Rendered, &w.Workload)
		}
	}
	result.Findings = append(findings, checks.Run(input)...).Sorted()
	result.Decisions = r.decisions(result.Findings)
	return result
}

// supersedes reports whether this run replaces or removes a managed VPA in its input.
// Another config's VPA stays, unless this run renders a VPA for its target or opts the target out.
func (r *renderer) supersedes(vpa *kube.Object) bool {
	if madeBy := vpa.Annotations[keys.Config]; madeBy == "" || madeBy == r.config.Name {
		return true
	}
	w := r.byNode[r.graph.Find(vpa, vpa.VPA.Target)]
	if w == nil {
		return false
	}
	hasVPA := func(rollout *kube.Workload) bool { return r.byNode[rollout].Rendered != nil }
	return w.Rendered != nil || w.Choice == keys.ProfileNone || slices.ContainsFunc(w.Rollouts, hasVPA)
}

func (r *renderer) decisions(findings []Finding) []Decision {
	failed := map[Ref]bool{}
	for _, f := range findings {
		failed[f.Object] = failed[f.Object] || f.Severity == finding.Error
	}
	decisions := make([]Decision, len(r.workloads))
	for i, w := range r.workloads {
		d := Decision{
			Workload: w.Ref,
			Index:    w.Index,
			File:     w.Position.File,
			Line:     w.Position.Line,
			Reason:   w.reason,
			Failed:   failed[w.Ref] || w.findings.Failed() || r.dependsOnMisspeltNamespace(w),
		}
		if r.Explain {
			d.Chain = chainOf(w.Object)
		}
		if w.Rendered != nil && !d.Failed {
			d.Profile = w.Rendered.Labels[keys.Profile]
			d.VPA = w.Rendered
			d.Settings = w.settings
		}
		decisions[i] = d
	}
	return decisions
}

// dependsOnMisspeltNamespace reports whether a typo on the workload's Namespace may hide its opt-in.
// That must fail its decision: an opt-out would delete its VPA.
func (r *renderer) dependsOnMisspeltNamespace(w *workload) bool {
	return w.Eligible && !w.ChosenByAnnotation && w.target == nil && r.misspeltNamespaces[r.graph.Namespace(w.Object)]
}
