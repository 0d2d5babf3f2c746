package rightsize

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// rules finds what a namespace and a cluster allow. It fills its indexes on demand.
type rules struct {
	byNamespace map[*kube.Graph]map[string][]*kube.Object
	consumers   map[*live.State]map[string][]decide.Consumer
	// nodes has the smallest and the largest of each cluster.
	nodes map[*live.State][2]corev1.ResourceList
}

func newRules() *rules {
	return &rules{
		map[*kube.Graph]map[string][]*kube.Object{},
		map[*live.State]map[string][]decide.Consumer{},
		map[*live.State][2]corev1.ResourceList{},
	}
}

// in returns a namespace's LimitRanges and ResourceQuotas, with those that name no namespace.
func (r *rules) in(graph *kube.Graph, namespace string) []*kube.Object {
	if r.byNamespace[graph] == nil {
		r.byNamespace[graph] = map[string][]*kube.Object{}
		for _, o := range graph.Objects {
			if (o.LimitRange != nil || o.Quota != nil) && !o.IsLocalConfig() {
				r.byNamespace[graph][o.Namespace] = append(r.byNamespace[graph][o.Namespace], o)
			}
		}
	}
	if namespace == "" {
		return r.byNamespace[graph][""]
	}
	return slices.Concat(r.byNamespace[graph][namespace], r.byNamespace[graph][""])
}

func limitRanges(objects []*kube.Object) admission.Ranges {
	return slices.DeleteFunc(slices.Clone(objects), func(o *kube.Object) bool { return o.LimitRange == nil })
}

// room returns the most that a pod can request: what the largest node has, or for a DaemonSet the smallest.
func (r *rules) room(t instance) corev1.ResourceList {
	extremes, known := r.nodes[t.state]
	if !known && len(t.state.Nodes) > 0 {
		extremes = [2]corev1.ResourceList{{}, {}}
		for _, name := range kube.Resources {
			bySize := func(a, b corev1.ResourceList) int { return new(a[name]).Cmp(b[name]) }
			extremes[0][name] = slices.MinFunc(t.state.Nodes, bySize)[name]
			extremes[1][name] = slices.MaxFunc(t.state.Nodes, bySize)[name]
		}
		r.nodes[t.state] = extremes
	}
	if t.key.Kind == "DaemonSet" {
		return extremes[0]
	}
	return extremes[1]
}

// quotas returns those over some pods, given each one's instances, and the rules in its sources.
func (r *rules) quotas(instances [][]instance, inSources [][]*kube.Object) (quotas []decide.Quota) {
	type key struct {
		quota     *kube.Object
		state     *live.State
		namespace string
	}
	index := map[key]int{}
	for pod := range instances {
		for _, t := range instances[pod] {
			all := slices.Concat(inSources[pod], r.in(t.state.Graph, t.key.Namespace))
			for _, o := range all {
				if o.Quota == nil || t.workload == nil {
					continue
				}
				at := key{o, t.state, t.key.Namespace}
				if _, known := index[at]; !known {
					index[at] = len(quotas)
					quotas = append(quotas, decide.Quota{Object: o, Ranges: limitRanges(all), Running: r.running(t),
						Sized: map[int]decide.Consumer{}})
				}
				quotas[index[at]].Sized[pod] = consumerOf(t.workload)
			}
		}
	}
	return quotas
}

// running leaves out jobs, which may well not be running, and what is counted with its owner or its Rollout.
func (r *rules) running(t instance) []decide.Consumer {
	if r.consumers[t.state] == nil {
		byNamespace := map[string][]decide.Consumer{}
		for w := range t.state.Workloads() {
			isOwned := w.Controller != nil && !kube.IsCustom(kube.GroupKindOf(*w.Controller))
			if w.Template != nil && w.Pods.Parallelism == 0 && !isOwned && w.Rollouts == nil {
				byNamespace[w.Namespace] = append(byNamespace[w.Namespace], consumerOf(w))
			}
		}
		r.consumers[t.state] = byNamespace
	}
	return r.consumers[t.state][t.key.Namespace]
}

func consumerOf(w *live.Workload) decide.Consumer {
	return decide.Consumer{Template: w.Template, Pods: w.Replicas, Further: w.FurtherPods(),
		IsJob: w.Pods.Parallelism != 0}
}
