package format

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/live"
)

type workloadKey struct {
	cluster string
	finding.Ref
}

// groupsOf returns each workload's value of a label. A row has its own group, but a workload that has only a problem
// or a verdict has no row.
func groupsOf(states []*live.State, label string) map[workloadKey]string {
	if label == "" {
		return nil
	}
	groups := map[workloadKey]string{}
	for _, state := range states {
		cluster := state.Cluster
		if len(states) == 1 {
			cluster = ""
		}
		add := func(ref finding.Ref, w *live.Workload) {
			key := workloadKey{cluster, finding.Ref{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}}
			groups[key], _ = state.Label(w, ref.Namespace, label)
		}
		for w := range state.Workloads() {
			add(w.Ref, w)
		}
		for _, v := range state.VPAs {
			add(v.Target, v.Workload)
		}
	}
	return groups
}
