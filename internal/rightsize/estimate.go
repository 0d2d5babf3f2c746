package rightsize

import (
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
	var pods []decide.Pod
	var instances [][]instance
	rules := newRules()
	for _, t := range instancesOf(state) {
		if w := t.workload; t.hasEvidence() && w != nil && w.Template != nil {
			pod := newPod(w.String(), w.Template, config, w.Object)
			t.addTo(&pod, rules)
			addLiveScalers(&pod, []instance{t})
			for i := range pod.Scalings {
				pod.Scalings[i].Fixed = decide.Reason{}
			}
			pod.Asked = true
			pods, instances = append(pods, pod), append(instances, []instance{t})
		}
	}
	sized := Sized{}
	for i, sizing := range decide.Settle(pods, rules.quotas(instances, make([][]*kube.Object, len(pods))), options) {
		sized[instances[i][0].workload.Object] = sizing
	}
	return sized
}
