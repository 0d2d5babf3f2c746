package checks

import (
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var evictionBlocked = Check{
	Name:    "eviction-blocked",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, and a PodDisruptionBudget on the pods allows no disruption, " +
		"cannot be worked out for their kind, or overlaps another.",
	Why: "The budget refuses each eviction, so only a resize in place can ever happen.",
	Fix: "Let the budget allow one disruption, run more replicas, or use the profile `initial`.",
	run: func(p *pass) {
		if !slices.ContainsFunc(p.Graph.Objects, func(o *kube.Object) bool { return o.Budget != nil }) {
			return
		}
		evicting := map[*kube.Workload][]*vpa{}
		for _, v := range p.withPods {
			if v.evicts() {
				evicting[v.workload] = append(evicting[v.workload], v)
			}
		}
		// A workload leaves at its second budget, so that many which each select every pod take no quadratic time.
		first := map[*kube.Workload]*kube.Object{}
		for _, o := range p.Graph.Objects {
			if o.Budget == nil || o.IsLocalConfig() || len(evicting) == 0 {
				continue
			}
			cause, fix := whyBlocked(o.Budget, p.budgetedBy(o))
			for w := range p.budgetedBy(o) {
				switch earlier := first[w]; {
				case cause != "":
					reportBlocked(p, evicting[w], o, cause, fix)
				case earlier == nil || earlier.Name == o.Name:
					first[w] = o
					continue
				default:
					reportBlocked(p, evicting[w], o,
						"selects the same pods as "+earlier.Name+", which refuses every eviction",
						"keep one of the two")
				}
				delete(evicting, w)
			}
		}
	},
}

// whyBlocked says how a budget refuses every eviction of the workloads that it selects, or returns "".
func whyBlocked(budget *kube.Budget, selected iter.Seq[*kube.Workload]) (cause, fix string) {
	if budget.MaxUnavailable == "" && budget.MinAvailable == "" {
		return "has neither minAvailable nor maxUnavailable, and so allows no disruption", "set one of them"
	}
	if budget.MaxUnavailable != "" || strings.HasSuffix(budget.MinAvailable, "%") {
		for w := range selected {
			if kind, builtin := kube.BuiltinKind(w.GroupKind()); builtin && !kind.Replicated {
				return "cannot count the pods of a " + w.Kind + ", and so allows no disruption",
					"give it a number as minAvailable"
			}
		}
	}
	if allowsNone(budget, selected) {
		return "allows no disruption", "let the budget allow one, add replicas"
	}
	return "", ""
}

func reportBlocked(p *pass, vpas []*vpa, budget *kube.Object, cause, fix string) {
	for _, v := range vpas {
		p.reportVPA(v, fix+", or use "+v.wording("the profile initial", "mode Initial"),
			"mode %s evicts pods, and PodDisruptionBudget %s %s", v.mode(), budget.Name, cause).causedBy(budget)
	}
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
