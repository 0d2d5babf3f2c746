package checks

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/profiles"
)

var evictionBlocked = Check{
	Name:    "eviction-blocked",
	Default: profiles.LevelWarning,
	When:    "The mode is Recreate or InPlaceOrRecreate, and a PodDisruptionBudget on the workload's pods allows no disruption.",
	Why:     "The updater replaces pods by evicting them. The budget refuses each eviction, so only a resize in place can ever happen.",
	Fix:     "Let the budget allow one disruption, run more replicas, or use the profile `initial`.",
	Run: func(p *Pass) {
		pods := indexPods(p)
		for _, o := range p.Objects {
			if o.Budget == nil || o.IsLocalConfig() {
				continue
			}
			selected := pods.selectedBy(p.Index.Namespace(o), o.Budget.Selector)
			if !allowsNone(o.Budget, selected) {
				continue
			}
			for _, w := range selected {
				if w.Rendered != nil && w.evicts() {
					p.report(w.Object, "let the budget allow one, add replicas, or use the profile initial",
						"mode %s evicts pods, and PodDisruptionBudget %s allows no disruption", w.mode(), o.Name)
				}
			}
		}
	},
}

// podIndex finds workloads by a label of their pods. The empty label finds all of a namespace.
type podIndex func(podLabel) []*Workload

type podLabel struct{ namespace, key, value string }

// indexPods builds the index on first use, since many trees have no budget.
func indexPods(p *Pass) podIndex {
	var index map[podLabel][]*Workload
	return func(wanted podLabel) []*Workload {
		if index != nil {
			return index[wanted]
		}
		index = map[podLabel][]*Workload{}
		for _, w := range p.Workloads {
			if w.Template == nil || !w.Eligible {
				continue
			}
			all := podLabel{namespace: p.Index.Namespace(w.Object)}
			index[all] = append(index[all], w)
			for key, value := range w.Template.Labels {
				label := podLabel{all.namespace, key, value}
				index[label] = append(index[label], w)
			}
		}
		return index[wanted]
	}
}

func (find podIndex) selectedBy(namespace string, written *metav1.LabelSelector) (selected []*Workload) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if written == nil || err != nil {
		return nil
	}
	candidates := find(podLabel{namespace: namespace})
	for key, value := range written.MatchLabels {
		if fewer := find(podLabel{namespace, key, value}); len(fewer) < len(candidates) {
			candidates = fewer
		}
	}
	for _, w := range candidates {
		if selector.Matches(labels.Set(w.Template.Labels)) {
			selected = append(selected, w)
		}
	}
	return selected
}

// allowsNone rounds percentages up, as the disruption controller does.
func allowsNone(budget *kube.Budget, selected []*Workload) bool {
	pods, counted := 0, true
	for _, w := range selected {
		pods, counted = pods+w.replicas(), counted && w.replicas() > 0
	}
	if !counted {
		return budget.MaxUnavailable == "0" || budget.MaxUnavailable == "0%" || budget.MinAvailable == "100%"
	}
	if allowed, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget.MaxUnavailable)), pods, true); err == nil {
		return allowed == 0
	}
	required, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget.MinAvailable)), pods, true)
	return err == nil && required >= pods
}
