package krm

import (
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

type identity struct{ namespace, kind, name string }

// findPredecessors pairs rendered VPAs with the replaced ones whose file and comments they take over:
// by name, else by target, else by a target that has moved to another namespace.
func findPredecessors(items []*manifest.Item, result fn.Result) map[*vpav1.VerticalPodAutoscaler]*manifest.Item {
	pairs, taken, vpas := map[*vpav1.VerticalPodAutoscaler]*manifest.Item{}, map[*manifest.Item]bool{}, result.VPAs()
	pair := func(key func(vpa, target identity) identity, isCandidate func(target identity) bool) {
		candidates := map[identity]*manifest.Item{}
		for _, i := range slices.Backward(result.Replaced) {
			old := items[i]
			if target := (identity{old.Namespace, old.VPA.Target.Kind, old.VPA.Target.Name}); !taken[old] && isCandidate(target) {
				candidates[key(identity{namespace: old.Namespace, name: old.Name}, target)] = old
			}
		}
		for _, vpa := range vpas {
			target := identity{vpa.Namespace, vpa.Spec.TargetRef.Kind, vpa.Spec.TargetRef.Name}
			old := candidates[key(identity{namespace: vpa.Namespace, name: vpa.Name}, target)]
			if old != nil && !taken[old] && pairs[vpa] == nil {
				pairs[vpa], taken[old] = old, true
			}
		}
	}
	present := map[identity]bool{}
	for _, decision := range result.Decisions {
		present[identity{decision.Workload.Namespace, decision.Workload.Kind, decision.Workload.Name}] = true
	}
	always := func(identity) bool { return true }
	pair(func(vpa, _ identity) identity { return vpa }, always)
	pair(func(_, target identity) identity { return target }, always)
	pair(func(_, target identity) identity { return identity{kind: target.kind, name: target.name} },
		func(target identity) bool { return !present[target] })
	return pairs
}
