package checks

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var evictionBlocked = Check{
	Name:    "eviction-blocked",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, " +
		"and a PodDisruptionBudget on the workload's pods allows no disruption.",
	Why: "The updater replaces pods by evicting them. " +
		"The budget refuses each eviction, so only a resize in place can ever happen.",
	Fix: "Let the budget allow one disruption, run more replicas, or use the profile `initial`.",
	run: func(p *pass) {
		if !slices.ContainsFunc(p.Graph.Objects, func(o *kube.Object) bool { return o.Budget != nil }) {
			return
		}
		// Many budgets that each select every pod would otherwise make the time and the findings quadratic.
		const maxPerWorkload = 3
		evicting := map[*kube.Workload][]*vpa{}
		for _, v := range p.withPods {
			if v.evicts() {
				evicting[v.workload] = append(evicting[v.workload], v)
			}
		}
		reports := map[*kube.Workload]int{}
		for _, o := range p.Graph.Objects {
			if len(evicting) == 0 {
				return
			}
			if o.Budget == nil || o.IsLocalConfig() || !allowsNone(o.Budget, p.budgetedBy(o)) {
				continue
			}
			for w := range p.budgetedBy(o) {
				for _, v := range evicting[w] {
					reportBlocked(p, v, o)
				}
				reports[w]++
				if reports[w] == maxPerWorkload {
					delete(evicting, w)
				}
			}
		}
	},
}

func reportBlocked(p *pass, v *vpa, budget *kube.Object) {
	p.reportVPA(v, "let the budget allow one, add replicas, or use "+v.wording("the profile initial", "mode Initial"),
		"mode %s evicts pods, and PodDisruptionBudget %s allows no disruption", v.mode(), budget.Name).causedBy(budget)
}

// budgetedBy yields the workloads whose pods a budget counts. Hooks are left out, since their pods are short-lived.
func (in *Input) budgetedBy(budget *kube.Object) iter.Seq[*kube.Workload] {
	return func(yield func(*kube.Workload) bool) {
		for w := range in.Graph.Selected(in.Graph.Namespace(budget), budget.Budget.Selector) {
			if in.runsPods(w) && w.WhyIneligible(nil) == "" && !yield(w) {
				return
			}
		}
	}
}

// allowsNone reports whether a budget allows no disruption.
// It stops counting as soon as one is allowed, since more pods never allow fewer.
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

// allowsOne reports whether a budget allows a disruption among so many pods.
func allowsOne(budget *kube.Budget, pods int) bool {
	if allowed, err := podCount(budget.MaxUnavailable, pods); err == nil {
		return allowed != 0
	}
	required, err := podCount(budget.MinAvailable, pods)
	return err != nil || required < pods
}

// podCount reads a budget's number or percentage. It rounds up, as the disruption controller does.
func podCount(text string, total int) (int, error) {
	return intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(text)), total, true)
}
