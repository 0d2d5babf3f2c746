package fn

import (
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/object"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/profiles"
)

// Render decides on a VPA for each workload and checks the whole. A nil config means the built-in one.
func Render(objects []Object, config *profiles.Config, options Options) Result {
	if config == nil {
		config = profiles.Builtin()
	}
	t := newTree(object.Open(objects), config, options)
	parallel.Compute(len(t.workloads), func(i int) { t.render(t.workloads[i]) })

	var result Result
	view := &checks.Tree{Settings: settings.Checks(config), Graph: t.graph}
	for i, o := range t.graph.Objects {
		if o.IsManagedVPA() && t.supersedes(o) {
			result.Replaced = append(result.Replaced, i)
		} else if o.VPA != nil && !o.IsLocalConfig() {
			view.Kept = append(view.Kept, o)
		}
	}
	findings := t.findings
	for _, w := range t.workloads {
		findings = append(findings, w.findings...)
		if view.Workloads = append(view.Workloads, &w.Workload); w.Rendered != nil {
			view.Rendered = append(view.Rendered, &w.Workload)
		}
	}
	result.Findings = append(findings, checks.Run(view)...).Sorted()
	result.Decisions = t.decisions(result.Findings)
	return result
}

// supersedes reports whether this run has the last word on a managed VPA in its input.
// Another config's VPA stays, unless this run says what its target gets.
func (t *tree) supersedes(vpa *kube.Object) bool {
	if madeBy := vpa.Annotations[keys.Config]; madeBy == "" || madeBy == t.config.Name {
		return true
	}
	w := t.byNode[t.graph.Find(vpa, vpa.VPA.Target)]
	return w != nil && (w.Rendered != nil || w.Choice == keys.ProfileNone ||
		slices.ContainsFunc(w.Borrowers, func(rollout *kube.Workload) bool { return t.byNode[rollout].Rendered != nil }))
}

func (t *tree) decisions(findings []Finding) []Decision {
	failed := map[Ref]bool{}
	for _, f := range findings {
		failed[f.Object] = failed[f.Object] || f.Severity == finding.Error
	}
	decisions := make([]Decision, len(t.workloads))
	for i, w := range t.workloads {
		// A slip on its Namespace must not pass for an opt-out, which would delete its VPA.
		unclear := w.Eligible && !w.ChosenByAnnotation && w.target == nil && t.unclear[t.graph.Namespace(w.Object)]
		decisions[i] = Decision{
			Workload: w.Ref, Index: w.Index, File: w.Position.File, Line: w.Position.Line,
			Reason: w.reason, Failed: failed[w.Ref] || w.findings.Failed() || unclear,
		}
		if t.Explain {
			decisions[i].Chain = chainOf(w.Object)
		}
		if d := &decisions[i]; w.Rendered != nil && !d.Failed {
			d.Profile, d.VPA, d.Settings = w.Rendered.Labels[keys.Profile], w.Rendered, w.settings
		}
	}
	return decisions
}
