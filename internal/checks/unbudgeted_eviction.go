package checks

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// UnbudgetedEviction is exported for the watcher, which turns it off where it cannot read budgets.
var UnbudgetedEviction = Check{
	Name:    "unbudgeted-eviction",
	Default: finding.Warning,
	When: "The mode is Recreate or InPlaceOrRecreate, the target is a custom kind that may own its pods itself, and " +
		"no PodDisruptionBudget holds them back.",
	Why: "The updater evicts at most half of a built-in workload's pods at a time. It does not know the replicas " +
		"of such a kind, and evicts them all at once.",
	Fix: "Add a PodDisruptionBudget with `maxUnavailable: 1`, or use mode Initial.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if p.evictsAllAtOnce(v) {
				p.reportVPA(v, addBudget+", or use mode Initial", "%s", v.unbudgetedHarm())
			}
		}
	},
}

const addBudget = "add a PodDisruptionBudget with maxUnavailable: 1"

func (in *Input) evictsAllAtOnce(v *vpa) bool {
	w := v.workload
	if !v.evicts() || !mayOwnPods(w.GroupKind()) || v.hasTooFewPods() || replicas(w) == 1 {
		return false
	}
	known := in.budgets()
	return !known.protect[w] && (w.Template != nil || !known.mayCoverUnknown[in.Graph.Namespace(w.Object)])
}

func (v *vpa) unbudgetedHarm() string {
	return fmt.Sprintf("VPA counts no replicas for pods that a %s owns, and mode %s may evict all of them at once",
		v.target.Kind, v.mode())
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

// budgets says what those of the input protect.
type budgets struct {
	protect map[*kube.Workload]bool
	// mayCoverUnknown has the namespaces where one may protect a workload whose labels are unknown:
	// one that selects nothing in the input, or every pod.
	mayCoverUnknown map[string]bool
}

func (in *Input) findBudgets() budgets {
	found := budgets{map[*kube.Workload]bool{}, map[string]bool{}}
	for _, o := range in.Graph.Objects {
		if o.Budget == nil || o.IsLocalConfig() || !protectsPods(o.Budget) {
			continue
		}
		namespace, selector, selectsAny := in.Graph.Namespace(o), o.Budget.Selector, false
		for w := range in.Graph.Selected(namespace, selector) {
			found.protect[w], selectsAny = true, true
		}
		if !selectsAny || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			found.mayCoverUnknown[namespace] = true
		}
	}
	return found
}

// protectsPods is false for a budget that selects no pod, or lets all of them go at once.
func protectsPods(b *kube.Budget) bool {
	return b.Selector != nil && b.MaxUnavailable != "100%" && b.MinAvailable != "0" && b.MinAvailable != "0%"
}
