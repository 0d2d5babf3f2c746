package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var selectorOverlap = Check{
	Name:    "selector-overlap",
	Default: finding.Warning,
	When: "The target's selector also matches the pods of another workload, and both have a container of one name. " +
		"A CronJob's selector is the labels of its pod template.",
	Why: "The recommender pools samples by selector and container name, whoever owns the pod. " +
		"The recommendation then fits the other workload.",
	Fix: "Rename one of the containers, or give the selector a label that only the target's own pods have. " +
		"Most kinds have to be recreated for a new selector.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if other, container := p.overlapOf(v); other != nil {
				p.reportVPA(v, "rename one of the containers, or select by a label that only this workload's pods have",
					"%s selector also matches the pods of %s %s, so VPA mixes the usage of their containers named %s",
					v.wording("its", "its target's"), other.Kind, other.Name, container).causedBy(other.Object)
			}
		}
	},
}

// overlapOf returns the first other workload whose samples count for a VPA, and the container that they share.
func (in *Input) overlapOf(v *vpa) (other *kube.Workload, container string) {
	// Comparing all of many workloads that share one selector would be quadratic.
	const maxCompared = 200
	own := v.workload
	if in.Graph.SelectsByUniqueLabel(own) {
		return nil, ""
	}
	compared := 0
	for other := range in.Graph.Selected(in.Graph.Namespace(own.Object), own.Selector()) {
		compared++
		if compared > maxCompared {
			break
		}
		if other.Key("") == own.Key("") || !in.runsPods(other) || isStopped(other) {
			continue
		}
		for _, c := range containersOf(own) {
			if other.Template.Container(c.Name) != nil && !policy.IsOff(policy.For(v.spec, c.Name)) {
				return other, c.Name
			}
		}
	}
	return nil, ""
}

// runsPods is false for a workload whose pods are counted under its owner or its Rollout,
// and for a custom object that only holds a template.
func (in *Input) runsPods(w *kube.Workload) bool {
	isControlled := w.Controller != nil &&
		in.Graph.Find(w.Object, *w.Controller) != nil && in.Graph.ScalableOwner(w) != nil
	return (w.KnownKind || w.Selector() != nil) && len(w.Rollouts) == 0 && !w.IsLocalConfig() && !isControlled
}
