package rightsize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// An instance is a workload in one cluster.
type instance struct {
	state *live.State
	// key is that of the workload which has its template in the sources.
	key kube.Key
	// vpa is the first on it. Either may be nil.
	vpa      *live.VPA
	workload *live.Workload
}

// instancesOf returns a cluster's workloads. A Rollout stands for the workload whose template it borrows, and Flagger's
// primary for the one that it is a copy of.
func instancesOf(state *live.State) []instance {
	byKey := map[kube.Key]instance{}
	for w := range state.Workloads() {
		if source := w.TemplateSource; source != nil && w == state.Workload(source.Rollouts[0].Key("")) {
			byKey[source.Key("")] = instance{state, source.Key(""), nil, w}
		} else if source == nil && len(w.Rollouts) == 0 {
			byKey[w.Key("")] = instance{state, w.Key(""), nil, w}
		}
	}
	for _, v := range slices.Backward(state.VPAs) {
		key := v.TargetKey()
		if v.Workload != nil && v.Workload.Pods.WorkloadRef != nil {
			key = kube.KeyOf(v.Namespace, *v.Workload.Pods.WorkloadRef)
		}
		if v.Workload == nil || len(v.Workload.Rollouts) == 0 {
			byKey[key] = instance{state, key, v, v.Workload}
		}
	}
	for key, primary := range maps.Clone(byKey) {
		if w := primary.workload; w != nil && w.Controller != nil &&
			kube.GroupKindOf(*w.Controller) == kube.CanaryKind {
			delete(byKey, key)
			primary.key.Name = strings.TrimSuffix(key.Name, kube.PrimarySuffix)
			byKey[primary.key] = primary
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b instance) int {
		return cmp.Or(cmp.Compare(a.key.Namespace, b.key.Namespace), cmp.Compare(a.key.Name, b.key.Name),
			cmp.Compare(a.key.Kind, b.key.Kind))
	})
}

func (t instance) hasSource() bool { return t.vpa != nil || t.state.Record != nil }

func (t instance) hasEvidence() bool {
	return t.vpa != nil || t.workload != nil && len(t.workload.Measured) > 0
}

func (t instance) vpas() []*live.VPA {
	if t.vpa == nil {
		return nil
	}
	return append([]*live.VPA{t.vpa}, t.vpa.Rivals...)
}

// problemOf returns the first problem that makes a VPA's recommendation void.
func problemOf(v *live.VPA, hasActingRival bool) decide.Reason {
	void := []live.Reason{live.TargetMissing, live.ConfigUnsupported, live.Paused, live.NoRecommendation,
		live.TargetUnread}
	for _, problem := range v.Problems {
		if slices.Contains(void, problem.Reason) || problem.Reason == live.Duplicate && hasActingRival {
			return decide.Reason{Code: decide.NotWorking, Who: v.Name, Detail: problem.Message}
		}
	}
	return decide.Reason{}
}

// addTo gives a pod what its cluster shows. The pod must have its template.
func (t instance) addTo(pod *decide.Pod, rules *rules) {
	run := decide.Run{Cluster: t.state.Cluster, Node: rules.room(t), HasPrometheus: t.state.Record != nil}
	acts := slices.ContainsFunc(t.vpas(), func(v *live.VPA) bool { return v.Acts })
	for _, v := range t.vpas() {
		if !problemOf(v, acts).IsSet() {
			run.Usage = append(run.Usage, v.Containers...)
		}
	}
	if w := t.workload; w != nil {
		run.Pods = w.Replicas
		run.Running = w.Running
		run.Usage = append(run.Usage, w.Measured...)
		addHeaps(pod, w.Heap)
	}
	isPaused := func(p live.Problem) bool { return p.Reason == live.Paused }
	switch {
	case t.vpa == nil && len(run.Usage) == 0:
		pod.Hold = cmp.Or(pod.Hold, run.Lack())
	case len(run.Usage) == 0, t.vpa != nil && run.HasPrometheus && slices.ContainsFunc(t.vpa.Problems, isPaused):
		pod.Hold = cmp.Or(pod.Hold, problemOf(t.vpa, acts))
	}
	pod.Ranges = slices.Concat(pod.Ranges, limitRanges(rules.in(t.state.Graph, t.key.Namespace)))
	pod.Runs = append(pod.Runs, run)
}

func newPod(name string, template *kube.Template, config *profiles.Config, holders ...*kube.Object) decide.Pod {
	pod := decide.Pod{Name: name, Template: template, Policy: config.Rightsize, Prices: config.Prices,
		Heaps: map[string]kube.Heap{}}
	for i, c := range template.Containers {
		if template.Container(c.Name) != &template.Containers[i] {
			pod.Hold = decide.Reason{Code: decide.Unsupported,
				Detail: "two of its containers are named " + c.Name + "; rename one"}
		}
	}
	if template.HasPodResources {
		pod.Hold = decide.Reason{Code: decide.Unsupported,
			Detail: "it has pod-level resources, which VPA does not support"}
	}
	// The first that has the annotation decides, and any value but "enabled" opts out.
	i := slices.IndexFunc(holders, func(o *kube.Object) bool { return o.Annotations[keys.Rightsize] != "" })
	if i >= 0 && !strings.EqualFold(holders[i].Annotations[keys.Rightsize], "enabled") {
		pod.Hold = decide.Reason{Code: decide.OptedOut, Who: holders[i].ShortName()}
	}
	return pod
}

// addHeaps keeps the largest of each container.
func addHeaps(pod *decide.Pod, heapOf func(container string) kube.Heap) {
	for _, c := range pod.Template.Containers {
		heap, known := heapOf(c.Name), pod.Heaps[c.Name]
		largest := slices.MaxFunc([]kube.Heap{known, heap}, func(a, b kube.Heap) int {
			return cmp.Compare(a.Bytes, b.Bytes)
		})
		largest.FromRequest = known.FromRequest || heap.FromRequest
		pod.Heaps[c.Name] = largest
	}
}
