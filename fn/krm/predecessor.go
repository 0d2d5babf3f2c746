package krm

import (
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// findPredecessors pairs rendered VPAs with the replaced ones whose file and comments they take over:
// by name, else by target, else by a target that has moved to another namespace.
func findPredecessors(items []*manifest.Item, result fn.Result) map[*vpav1.VerticalPodAutoscaler]*manifest.Item {
	pairs, taken, vpas := map[*vpav1.VerticalPodAutoscaler]*manifest.Item{}, map[*manifest.Item]bool{}, result.VPAs()
	pair := func(key func(vpa, target kube.Key) kube.Key, isCandidate func(target kube.Key) bool) {
		candidates := map[kube.Key]*manifest.Item{}
		for _, i := range slices.Backward(result.Replaced) {
			old := items[i]
			if target := kube.KeyOf(old.Namespace, old.VPA.Target); !taken[old] && isCandidate(target) {
				candidates[key(old.Key(""), target)] = old
			}
		}
		for _, vpa := range vpas {
			ref := vpa.Spec.TargetRef
			target := kube.KeyOf(vpa.Namespace, fn.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name})
			old := candidates[key(kube.Key{GroupKind: kube.VPAKind, Namespace: vpa.Namespace, Name: vpa.Name}, target)]
			if old != nil && !taken[old] && pairs[vpa] == nil {
				pairs[vpa], taken[old] = old, true
			}
		}
	}
	present := map[kube.Key]bool{}
	for _, decision := range result.Decisions {
		present[kube.KeyOf(decision.Workload.Namespace, decision.Workload)] = true
	}
	always := func(kube.Key) bool { return true }
	pair(func(vpa, _ kube.Key) kube.Key { return vpa }, always)
	pair(func(_, target kube.Key) kube.Key { return target }, always)
	pair(func(_, target kube.Key) kube.Key { return kube.Key{GroupKind: target.GroupKind, Name: target.Name} },
		func(target kube.Key) bool { return !present[target] })
	return pairs
}
