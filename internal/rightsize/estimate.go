package rightsize

import (
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// Sized has what becomes of live workloads.
type Sized map[*kube.Object]decide.Sizing

// Estimate sizes each workload of a cluster as if its template were its source, and no other shared that.
// It is an upper bound on what a plan reaches.
func Estimate(state *live.State, config *profiles.Config, options decide.Options) Sized {
	var underQuota []decide.Pod
	var instances [][]instance
	sized, rules := Sized{}, newRules()
	isQuota := func(o *kube.Object) bool { return o.Quota != nil }
	for _, t := range instancesOf(state) {
		w := t.workload
		if !t.hasEvidence() || w == nil || w.Template == nil {
			continue
		}
		pod := newPod(w.String(), w.Template, config, w.Object)
		t.addTo(&pod, rules)
		addLiveScalers(&pod, []instance{t})
		for i := range pod.Scalings {
			pod.Scalings[i].Fixed = decide.Reason{}
		}
		pod.Asked = true
		// Only a quota ties one to another, and deciding all at once takes much memory.
		if slices.ContainsFunc(rules.in(state.Graph, t.key.Namespace), isQuota) {
			underQuota, instances = append(underQuota, pod), append(instances, []instance{t})
		} else {
			sized[w.Object] = decide.Settle([]decide.Pod{pod}, nil, options)[0]
		}
	}
	quotas := rules.quotas(instances, make([][]*kube.Object, len(instances)))
	for i, sizing := range decide.Settle(underQuota, quotas, options) {
		sized[instances[i][0].workload.Object] = sizing
	}
	return sized
}
