package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var unscalableTarget = Check{
	Name:    "unscalable-target",
	Default: finding.Warning,
	When: "The target's CRD is in the input, and has no `scale` subresource with a `labelSelectorPath`. " +
		"Or the target is known to be no workload, such as a Pod, a Service, a HelmRelease or a ScaledObject.",
	Why: "VPA finds the pods of a custom kind only through that selector, so it recommends nothing.",
	Fix: "Target the Deployment or StatefulSet that the object leads to, " +
		"under `targets` if that is not in the input. " +
		"If the CRD has `scale` and lacks only the selector, VPA refuses those too: add the path to the CRD.",
	run: func(p *pass) {
		for _, v := range p.vpas {
			if cause, fix := p.whyUnscalable(v.target); cause != "" {
				p.reportVPA(v, fix, "%s", cause)
			}
		}
	},
}

// whyUnscalable says why VPA cannot find the pods of a kind of target. Both texts are empty if it may.
func (in *Input) whyUnscalable(target finding.Ref) (cause, fix string) {
	const targetItsWorkload = "target the workload that runs the pods instead"
	kind := kube.GroupKindOf(target)
	if _, found := kube.WellKnown(kind.Kind); found {
		return "", ""
	}
	// Other checks report these mistakes.
	if target.APIVersion == "" || target.Kind == "" || misspeltKind(kind.Kind) != "" {
		return "", ""
	}
	switch definition := in.Graph.Definition(kind); {
	case definition == nil && kube.IsUnscalable(kind):
		return kind.Kind + " is no kind of workload, so VPA finds no pods", targetItsWorkload
	case definition == nil:
	case !definition.Scalable:
		return "the CRD of " + kind.Kind + " has no scale subresource, so VPA finds no pods", targetItsWorkload
	case definition.LacksSelector:
		return "the scale subresource of " + kind.Kind + " has no selector, so VPA finds no pods",
			"give its CRD a labelSelectorPath"
	}
	return "", ""
}
