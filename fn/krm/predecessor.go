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
	m := matcher{
		vpas:  result.VPAs(),
		pairs: map[*vpav1.VerticalPodAutoscaler]*manifest.Item{},
		taken: map[*manifest.Item]bool{},
	}
	present := map[kube.Key]bool{}
	for _, decision := range result.Decisions {
		present[kube.KeyOf(decision.Workload.Namespace, decision.Workload)] = true
	}
	var replaced, orphaned []*manifest.Item
	for _, i := range result.Replaced {
		replaced = append(replaced, items[i])
		if !present[targetOf(items[i])] {
			orphaned = append(orphaned, items[i])
		}
	}
	m.match(replaced, byName)
	m.match(replaced, byTarget)
	m.match(orphaned, byTargetInAnyNamespace)
	return m.pairs
}

// A keyFunc returns what a rendered VPA and an old one must share to be paired.
type keyFunc func(vpa, target kube.Key) kube.Key

func byName(vpa, _ kube.Key) kube.Key { return vpa }

func byTarget(_, target kube.Key) kube.Key { return target }

func byTargetInAnyNamespace(_, target kube.Key) kube.Key {
	target.Namespace = ""
	return target
}

// A matcher pairs each rendered VPA, and each old one, at most once.
type matcher struct {
	vpas  []*vpav1.VerticalPodAutoscaler
	pairs map[*vpav1.VerticalPodAutoscaler]*manifest.Item
	taken map[*manifest.Item]bool
}

// match gives each VPA that has no predecessor yet the first free candidate with its key.
func (m matcher) match(candidates []*manifest.Item, keyOf keyFunc) {
	first := map[kube.Key]*manifest.Item{}
	for _, old := range slices.Backward(candidates) {
		if !m.taken[old] {
			first[keyOf(old.Key(""), targetOf(old))] = old
		}
	}
	for _, vpa := range m.vpas {
		ref := vpa.Spec.TargetRef
		name := kube.Key{GroupKind: kube.VPAKind, Namespace: vpa.Namespace, Name: vpa.Name}
		target := kube.KeyOf(vpa.Namespace, fn.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name})
		if old := first[keyOf(name, target)]; old != nil && !m.taken[old] && m.pairs[vpa] == nil {
			m.pairs[vpa] = old
			m.taken[old] = true
		}
	}
}

func targetOf(vpa *manifest.Item) kube.Key { return kube.KeyOf(vpa.Namespace, vpa.VPA.Target) }
