package checks

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var evictionBlocked = Check{
	Name:    "eviction-blocked",
	Default: finding.Warning,
	When:    "The mode is Recreate or InPlaceOrRecreate, and a PodDisruptionBudget on the workload's pods allows no disruption.",
	Why:     "The updater replaces pods by evicting them. The budget refuses each eviction, so only a resize in place can ever happen.",
	Fix:     "Let the budget allow one disruption, run more replicas, or use the profile `initial`.",
	Run: func(p *Pass) {
		// Many budgets that each select every pod must not cost, or report, their product.
		const mostPerWorkload = 3
		reports := map[*Workload]int{}
		for _, w := range p.Rendered {
			if w.evicts() {
				reports[w] = 0
			}
		}
		for _, o := range p.Graph.Objects {
			if o.Budget == nil || o.IsLocalConfig() || len(reports) == 0 {
				continue
			}
			selected := p.selected(o, o.Budget.Selector)
			if !allowsNone(o.Budget, selected) {
				continue
			}
			for w := range selected {
				if _, open := reports[w]; !open {
					continue
				}
				p.report(w.Object, "let the budget allow one, add replicas, or use the profile initial",
					"mode %s evicts pods, and PodDisruptionBudget %s allows no disruption", w.mode(), o.Name)
				if reports[w]++; reports[w] == mostPerWorkload {
					delete(reports, w)
				}
			}
		}
	},
}

// allowsNone stops counting pods at the first that may go: more pods never allow fewer disruptions.
func allowsNone(budget *kube.Budget, selected iter.Seq[*Workload]) bool {
	pods := 0
	for w := range selected {
		if w.replicas() == 0 {
			return budget.MaxUnavailable == "0" || budget.MaxUnavailable == "0%" || budget.MinAvailable == "100%"
		}
		pods += w.replicas()
		if allowsOne(budget, pods) {
			return false
		}
	}
	return pods > 0
}

// allowsOne rounds percentages up, as the disruption controller does.
func allowsOne(budget *kube.Budget, pods int) bool {
	if allowed, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget.MaxUnavailable)), pods, true); err == nil {
		return allowed != 0
	}
	required, err := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(budget.MinAvailable)), pods, true)
	return err != nil || required < pods
}
