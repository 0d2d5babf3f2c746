package checks

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// UnbudgetedEviction is exported for the watcher, which turns it off where it cannot read budgets.
var UnbudgetedEviction = Check{
	Name:    "unbudgeted-eviction",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, the target is a custom kind, " +
		"and no PodDisruptionBudget holds its pods back. " +
		"Kinds that are known to run their pods through a built-in one, " +
		"such as a Rollout or a Prometheus, are not reported.",
	Why: "The updater evicts at most half of a built-in workload's pods at a time. " +
		"It does not know the replicas of a custom kind that owns its pods itself, and evicts them all at once.",
	Fix: "Add a PodDisruptionBudget with `maxUnavailable: 1`, or use mode Initial.",
	run: func(p *pass) {
		exposed := slices.DeleteFunc(slices.Clone(p.withPods), func(v *vpa) bool {
			return !v.evicts() || !mayOwnPods(v.workload.GroupKind()) || v.hasTooFewPods() || replicas(v.workload) == 1
		})
		if len(exposed) == 0 {
			return
		}
		budgeted, mayCoverUnknown := p.budgeted()
		for _, v := range exposed {
			w := v.workload
			if budgeted[w] || (w.Template == nil && mayCoverUnknown[p.Graph.Namespace(w.Object)]) {
				continue
			}
			p.reportVPA(v, "add a PodDisruptionBudget with maxUnavailable: 1, or use mode Initial",
				"VPA counts no replicas for pods that a %s owns, so mode %s may evict all of them at once",
				v.target.Kind, v.mode())
		}
	},
}

// delegatingKinds run their pods through a built-in kind, whose replicas the updater counts.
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

// budgeted returns the workloads that a budget protects. It also marks the namespaces where a budget
// may protect a workload whose labels are unknown: one that selects nothing in the input, or every pod.
func (in *Input) budgeted() (workloads map[*kube.Workload]bool, mayCoverUnknown map[string]bool) {
	workloads = map[*kube.Workload]bool{}
	mayCoverUnknown = map[string]bool{}
	for _, o := range in.Graph.Objects {
		if o.Budget == nil || o.IsLocalConfig() || !protectsPods(o.Budget) {
			continue
		}
		namespace := in.Graph.Namespace(o)
		selector := o.Budget.Selector
		selectsAny := false
		for w := range in.Graph.Selected(namespace, selector) {
			workloads[w] = true
			selectsAny = true
		}
		if !selectsAny || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			mayCoverUnknown[namespace] = true
		}
	}
	return workloads, mayCoverUnknown
}

// protectsPods is false for a budget that selects no pod, or lets all of them go at once.
func protectsPods(b *kube.Budget) bool {
	return b.Selector != nil && b.MaxUnavailable != "100%" && b.MinAvailable != "0" && b.MinAvailable != "0%"
}
