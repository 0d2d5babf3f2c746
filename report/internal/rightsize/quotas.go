package rightsize

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// A clusterNamespace is a namespace in one cluster. The cluster is nil if it is not in view.
type clusterNamespace struct {
	cluster *live.State
	name    string
}

type quotaKey struct {
	quota     *kube.Object
	namespace clusterNamespace
}

// A quotaSet collects quotas, in the order in which they are first seen.
type quotaSet struct {
	quotas []decide.Quota
	index  map[quotaKey]int
}

// add counts a consumer against each quota among a namespace's rules.
func (q *quotaSet) add(consumer decide.Consumer, rules []*kube.Object, namespace clusterNamespace) {
	for _, o := range rules {
		if o.Quota == nil {
			continue
		}
		key := quotaKey{o, namespace}
		i, known := q.index[key]
		if !known {
			i = len(q.quotas)
			q.index[key] = i
			q.quotas = append(q.quotas, decide.Quota{Object: o, Ranges: onlyLimitRanges(rules)})
		}
		q.quotas[i].Consumers = append(q.quotas[i].Consumers, consumer)
	}
}

// quotas returns each quota that applies to a subject, with all the workloads that are known to count against it.
func (p *planner) quotas() []decide.Quota {
	rules := newNamespaceRules(p.clusters)
	set := quotaSet{index: map[quotaKey]int{}}
	counted := map[*kube.Object]bool{}
	for _, s := range p.subjects {
		if len(s.Observations) == 0 {
			namespace := s.source.Namespace
			set.add(s.undeployedConsumer(), rules.inSources(s, namespace), clusterNamespace{name: namespace})
		}
		for _, observation := range s.Observations {
			consumer := decide.Consumer{Workload: s.Workload, Pods: podsOf(s, observation)}
			if observation.Live != nil {
				if counted[observation.Live.Object] {
					continue // two sources share it
				}
				counted[observation.Live.Object] = true
				consumer.Live = observation.Live.Template
			}
			namespace := clusterNamespace{rules.clusterOf(observation), namespaceOf(observation)}
			set.add(consumer, rules.inEffect(s, observation), namespace)
		}
	}
	if len(set.quotas) == 0 {
		return nil
	}
	others := p.otherConsumers(counted)
	for key, i := range set.index {
		set.quotas[i].Consumers = append(set.quotas[i].Consumers, others[key.namespace]...)
	}
	return set.quotas
}

// otherConsumers returns the live workloads that are not counted yet, and the subjects that do not run yet.
func (p *planner) otherConsumers(counted map[*kube.Object]bool) map[clusterNamespace][]decide.Consumer {
	consumers := map[clusterNamespace][]decide.Consumer{}
	for _, cluster := range p.clusters {
		for w := range cluster.Workloads() {
			// A job may well not be running, and a workload with an owner or a Rollout is counted with that one.
			if counted[w.Object] || w.Pods.Parallelism != 0 || w.Controller != nil || w.Rollouts != nil {
				continue
			}
			namespace := clusterNamespace{cluster, w.Namespace}
			consumers[namespace] = append(consumers[namespace], decide.Consumer{Live: w.Template, Pods: w.Replicas})
		}
		for _, s := range p.subjects {
			if len(s.Observations) > 0 || s.Indirect || s.source.Pods.Parallelism != 0 {
				continue
			}
			namespace := clusterNamespace{cluster, cmp.Or(s.source.Namespace, p.Namespace)}
			if cluster.Workload(s.source.Key(namespace.name)) == nil {
				consumers[namespace] = append(consumers[namespace], s.undeployedConsumer())
			}
		}
	}
	return consumers
}

func (s *subject) undeployedConsumer() decide.Consumer {
	return decide.Consumer{Workload: s.Workload, Pods: podsOf(s, decide.Observation{})}
}

// podsOf returns the number of pods in a cluster, or else the number that the source asks for.
func podsOf(s *subject, observation decide.Observation) int64 {
	if observation.Live != nil {
		return observation.Live.Replicas
	}
	pods := ptr.Deref(s.source.Pods.Replicas, max(1, s.source.Pods.Parallelism))
	return int64(max(0, pods))
}
