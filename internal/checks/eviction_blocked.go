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
		open, reports := map[*kube.Workload][]*vpa{}, map[*kube.Workload]int{}
		for _, v := range p.working {
			if v.evicts() {
				open[v.workload] = append(open[v.workload], v)
			}
		}
		for _, o := range p.Graph.Objects {
			if o.Budget == nil || o.IsLocalConfig() || len(open) == 0 || !allowsNone(o.Budget, p.budgetedBy(o)) {
				continue
			}
			for w := range p.budgetedBy(o) {
				for _, v := range open[w] {
					p.reportVPA(v, "let the budget allow one, add replicas, or use "+v.choose("the profile initial", "mode Initial"),
						"mode %s evicts pods, and PodDisruptionBudget %s allows no disruption", v.mode(), o.Name).because(o)
				}
				reports[w]++
				if reports[w] == mostPerWorkload {
					delete(open, w)
				}
			}
		}
	},
}

// budgetedBy yields the workloads whose pods a budget counts. Those of a hook are soon gone.
func (t *Tree) budgetedBy(budget *kube.Object) iter.Seq[*kube.Workload] {
	return func(yield func(*kube.Workload) bool) {
		for w := range t.Graph.Selected(t.Graph.Namespace(budget), budget.Budget.Selector) {
			if t.runsPods(w) && w.Ineligible(nil) == "" && !yield(w) {
				return
			}
		}
	}
}

// allowsNone stops counting pods at the first that may go: more pods never allow fewer disruptions.
func allowsNone(budget *kube.Budget, selected iter.Seq[*kube.Workload]) bool {
	pods := 0
	for w := range selected {
		if replicas(w) == 0 {
			return budget.MaxUnavailable == "0" || budget.MaxUnavailable == "0%" || budget.MinAvailable == "100%"
		}
		pods += replicas(w)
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
