package kube

import (
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/yaml"
)

func readSelector(kind schema.GroupKind, n *yaml.Node) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: stringMap(yaml.Get(n, "matchLabels"))}
	expressions := yaml.Get(n, "matchExpressions")
	if kind == ReplicationControllerKind {
		selector.MatchLabels = stringMap(n)
	} else if expressions != nil && yaml.Decode(expressions, &selector.MatchExpressions) != nil {
		return nil
	}
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil
	}
	return selector
}

// Selector returns the selector by which VPA finds a workload's pods.
// It is nil if there is none, or only the cluster knows it.
func (w *Workload) Selector() *metav1.LabelSelector {
	switch kind := w.GroupKind(); {
	case kind == CronJobKind, kind == ReplicationControllerKind && w.Pods.selector == nil:
		if w.Template == nil || len(w.Template.Labels) == 0 {
			return nil
		}
		return &metav1.LabelSelector{MatchLabels: w.Template.Labels}
	case w.Pods.selector == nil && w.TemplateSource != nil:
		return w.TemplateSource.Pods.selector
	}
	return w.Pods.selector
}

// HasNoSelector reports whether the workload is a CronJob whose pods VPA cannot find.
func (w *Workload) HasNoSelector() bool {
	return w.GroupKind() == CronJobKind && w.Template != nil && w.Selector() == nil
}

// Selected yields the workloads whose pods a selector in a namespace matches.
func (g *Graph) Selected(namespace string, written *metav1.LabelSelector) iter.Seq[*Workload] {
	return func(yield func(*Workload) bool) {
		selector, err := metav1.LabelSelectorAsSelector(written)
		if written == nil || err != nil {
			return
		}
		for _, group := range g.podIndex().fewestCandidates(namespace, selector) {
			for _, w := range group {
				if selector.Matches(labels.Set(w.Template.Labels)) && !yield(w) {
					return
				}
			}
		}
	}
}

// SelectsByUniqueLabel reports whether a workload's selector requires a label that only its own pods have,
// and so matches no other's. It is cheaper than Selected, which validates the selector by regular expressions.
func (g *Graph) SelectsByUniqueLabel(w *Workload) bool {
	selector := w.Selector()
	if selector == nil {
		return false
	}
	for key, value := range selector.MatchLabels {
		holders := g.podIndex().byLabel[podLabel{g.Namespace(w.Object), key, value, true}]
		if len(holders) == 1 && holders[0] == w {
			return true
		}
	}
	return false
}
