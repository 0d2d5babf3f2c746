package rightsize

import (
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// namespaceRules finds a namespace's LimitRanges and ResourceQuotas, in the clusters and in the sources.
type namespaceRules struct {
	clusters []*live.State
	// indexed has the rules of each graph by namespace. It is filled on demand.
	indexed map[*kube.Graph]map[string][]*kube.Object
}

func newNamespaceRules(clusters []*live.State) namespaceRules {
	return namespaceRules{clusters, map[*kube.Graph]map[string][]*kube.Object{}}
}

func (r namespaceRules) inGraph(graph *kube.Graph, namespace string) []*kube.Object {
	if r.indexed[graph] == nil {
		r.indexed[graph] = map[string][]*kube.Object{}
		for _, o := range graph.Objects {
			if (o.LimitRange != nil || o.Quota != nil) && !o.IsLocalConfig() {
				r.indexed[graph][o.Namespace] = append(r.indexed[graph][o.Namespace], o)
			}
		}
	}
	return r.indexed[graph][namespace]
}

// inSources returns the rules in a subject's own sources.
func (r namespaceRules) inSources(s *subject, namespace string) []*kube.Object {
	graph := s.source.Load.Graph
	objects := slices.Clone(r.inGraph(graph, namespace))
	if namespace != "" {
		objects = append(objects, r.inGraph(graph, "")...)
	}
	return slices.DeleteFunc(objects, func(o *kube.Object) bool { return !s.source.SharesClusterWith(o) })
}

// inEffect returns the rules that apply to a subject in one of its clusters: the sources' and the cluster's own.
func (r namespaceRules) inEffect(s *subject, observation decide.Observation) []*kube.Object {
	namespace := namespaceOf(observation)
	return append(r.inSources(s, namespace), r.inGraph(r.clusterOf(observation).Graph, namespace)...)
}

func (r namespaceRules) clusterOf(observation decide.Observation) *live.State {
	for _, cluster := range r.clusters {
		if cluster.Cluster == observation.Cluster {
			return cluster
		}
	}
	return r.clusters[0] // an observation names no cluster if there is only one
}

// limitRanges returns the LimitRanges that apply to a subject's pods in any cluster.
func (r namespaceRules) limitRanges(s *subject) admission.Ranges {
	if len(s.Observations) == 0 {
		return onlyLimitRanges(r.inSources(s, s.source.Namespace))
	}
	var all []*kube.Object
	for _, observation := range s.Observations {
		all = append(all, r.inEffect(s, observation)...)
	}
	return onlyLimitRanges(all)
}

func onlyLimitRanges(objects []*kube.Object) admission.Ranges {
	return slices.DeleteFunc(slices.Clone(objects), func(o *kube.Object) bool { return o.LimitRange == nil })
}

func namespaceOf(observation decide.Observation) string {
	if observation.VPA != nil {
		return observation.VPA.Namespace
	}
	return observation.Live.Namespace
}
