package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// UnbudgetedEviction has to be off where budgets cannot be read.
var UnbudgetedEviction = Check{
	Name:    "unbudgeted-eviction",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, the target is a custom kind, and no PodDisruptionBudget holds its pods back. " +
		"Kinds that are known to run their pods through a built-in one, such as a Rollout or a Prometheus, are not reported.",
	Why: "The updater evicts at most half of a built-in workload's pods at a time. " +
		"It does not know the replicas of a custom kind that owns its pods itself, and evicts them all at once.",
	Fix: "Add a PodDisruptionBudget with `maxUnavailable: 1`, or use mode Initial.",
	Run: func(p *Pass) {
		exposed := slices.DeleteFunc(slices.Clone(p.working), func(v *vpa) bool {
			return !v.evicts() || !mayOwnPods(v.workload.GroupKind()) || v.hasTooFewPods() || replicas(v.workload) == 1
		})
		if len(exposed) == 0 {
			return
		}
		budgeted, hasSpare := p.budgeted()
		for _, v := range exposed {
			// With no template its labels are unknown, and a budget that selects nothing in the input may be its own.
			if !budgeted[v.workload] && (v.workload.Template != nil || !hasSpare[p.Graph.Namespace(v.workload.Object)]) {
				p.reportVPA(v, "add a PodDisruptionBudget with maxUnavailable: 1, or use mode Initial",
					"VPA counts no replicas for pods that a %s owns, so mode %s may evict all of them at once", v.target.Kind, v.mode())
			}
		}
	},
}

// delegatingKinds have a built-in kind own their pods, whose replicas the updater counts.
var delegatingKinds = []schema.GroupKind{
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"},
	{Group: "leaderworkerset.x-k8s.io", Kind: "LeaderWorkerSet"},
	{Group: "monitoring.coreos.com", Kind: "Prometheus"},
	{Group: "monitoring.coreos.com", Kind: "PrometheusAgent"},
	{Group: "monitoring.coreos.com", Kind: "Alertmanager"},
	{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"},
}

func mayOwnPods(kind schema.GroupKind) bool {
	_, builtin := kube.BuiltinKind(kind)
	return kube.IsCustom(kind) && !builtin && !slices.Contains(delegatingKinds, kind)
}

// budgeted returns the workloads that a budget keeps some pods of, and the namespaces with a budget that selects none.
func (t *Tree) budgeted() (workloads map[*kube.Workload]bool, hasSpare map[string]bool) {
	workloads, hasSpare = map[*kube.Workload]bool{}, map[string]bool{}
	for _, o := range t.Graph.Objects {
		b := o.Budget
		if b == nil || b.Selector == nil || o.IsLocalConfig() || b.MaxUnavailable == "100%" || b.MinAvailable == "0" || b.MinAvailable == "0%" {
			continue
		}
		namespace, selectsAny := t.Graph.Namespace(o), false
		for w := range t.Graph.Selected(namespace, b.Selector) {
			workloads[w], selectsAny = true, true
		}
		hasSpare[namespace] = hasSpare[namespace] || !selectsAny || len(b.Selector.MatchLabels)+len(b.Selector.MatchExpressions) == 0
	}
	return workloads, hasSpare
}
