package rightsize

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
)

// rules finds a namespace's LimitRanges and ResourceQuotas, in the clusters and in the sources.
type rules struct {
	clusters []*live.State
	indexed  map[*kube.Graph]map[string][]*kube.Object
}

func newRules(clusters []*live.State) rules {
	return rules{clusters, map[*kube.Graph]map[string][]*kube.Object{}}
}

func (r rules) in(graph *kube.Graph, namespace string) []*kube.Object {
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

// over returns those that hold for a subject in one of its clusters.
func (r rules) over(s *subject, sighting decide.Sighting) []*kube.Object {
	namespace := namespaceOf(sighting)
	return append(r.written(s, namespace), r.in(r.clusterOf(sighting).Graph, namespace)...)
}

func (r rules) clusterOf(sighting decide.Sighting) *live.State {
	return r.clusters[max(0, slices.IndexFunc(r.clusters, func(c *live.State) bool { return c.Cluster == sighting.Cluster }))]
}

func namespaceOf(sighting decide.Sighting) string {
	if sighting.VPA != nil {
		return sighting.VPA.Namespace
	}
	return sighting.Live.Namespace
}

func rangesAmong(objects []*kube.Object) admission.Ranges {
	return slices.DeleteFunc(slices.Clone(objects), func(o *kube.Object) bool { return o.LimitRange == nil })
}

// ranges returns the LimitRanges that a subject's pods meet anywhere.
func (r rules) ranges(s *subject) admission.Ranges {
	var all []*kube.Object
	for _, sighting := range s.Sightings {
		all = append(all, r.over(s, sighting)...)
	}
	if len(s.Sightings) == 0 {
		all = r.written(s, s.source.Namespace)
	}
	return rangesAmong(all)
}

// written returns those in a subject's own sources.
func (r rules) written(s *subject, namespace string) []*kube.Object {
	graph := s.source.Load.Graph
	objects := slices.Clone(r.in(graph, namespace))
	if namespace != "" {
		objects = append(objects, r.in(graph, "")...)
	}
	return slices.DeleteFunc(objects, func(o *kube.Object) bool { return !s.source.IsBeside(o) })
}

// A quotaIn is a quota in one namespace of one cluster, which is nil if it is not in view.
type quotaIn struct {
	quota     *kube.Object
	cluster   *live.State
	namespace string
}

// quotas returns each one that a subject is under, with all that is known to count against it.
func (p *planner) quotas() (quotas []decide.Quota) {
	r, index := newRules(p.clusters), map[quotaIn]int{}
	var places []quotaIn
	sighted := map[*kube.Object]bool{}
	add := func(tenant decide.Tenant, objects []*kube.Object, cluster *live.State, namespace string) {
		for _, o := range objects {
			at := quotaIn{o, cluster, namespace}
			if o.Quota == nil {
				continue
			}
			if _, known := index[at]; !known {
				index[at], places, quotas = len(quotas), append(places, at), append(quotas, decide.Quota{Object: o, Ranges: rangesAmong(objects)})
			}
			quotas[index[at]].Tenants = append(quotas[index[at]].Tenants, tenant)
		}
	}
	for _, s := range p.subjects {
		if len(s.Sightings) == 0 {
			add(decide.Tenant{Workload: s.Workload, Pods: podsOf(s, decide.Sighting{})}, r.written(s, s.source.Namespace), nil, s.source.Namespace)
		}
		for _, sighting := range s.Sightings {
			tenant := decide.Tenant{Workload: s.Workload, Pods: podsOf(s, sighting)}
			if sighting.Live != nil && sighted[sighting.Live.Object] {
				continue // two sources share it
			}
			if sighting.Live != nil {
				tenant.Live, sighted[sighting.Live.Object] = sighting.Live.Template, true
			}
			add(tenant, r.over(s, sighting), r.clusterOf(sighting), namespaceOf(sighting))
		}
	}
	if len(quotas) > 0 {
		bystanders := p.otherTenants(sighted)
		for i, at := range places {
			quotas[i].Tenants = append(quotas[i].Tenants, bystanders[quotaIn{nil, at.cluster, at.namespace}]...)
		}
	}
	return quotas
}

// otherTenants returns, by cluster and namespace, the live workloads that are no subject's, and the subjects that do not run yet.
func (p *planner) otherTenants(sighted map[*kube.Object]bool) map[quotaIn][]decide.Tenant {
	tenants := map[quotaIn][]decide.Tenant{}
	for _, cluster := range p.clusters {
		for w := range cluster.Workloads() {
			// A job may well not be running, and what has an owner or a borrower is counted with that.
			if at := (quotaIn{nil, cluster, w.Namespace}); !sighted[w.Object] && w.Pods.Parallelism == 0 && w.Controller == nil && w.Borrowers == nil {
				tenants[at] = append(tenants[at], decide.Tenant{Live: w.Template, Pods: w.Replicas})
			}
		}
		for _, s := range p.subjects {
			at := quotaIn{nil, cluster, cmp.Or(s.source.Namespace, p.Namespace)}
			if len(s.Sightings) == 0 && !s.Bystander && s.source.Pods.Parallelism == 0 && cluster.Workload(s.source.Key(at.namespace)) == nil {
				tenants[at] = append(tenants[at], decide.Tenant{Workload: s.Workload, Pods: podsOf(s, decide.Sighting{})})
			}
		}
	}
	return tenants
}

func podsOf(s *subject, sighting decide.Sighting) int64 {
	if sighting.Live != nil {
		return sighting.Live.Replicas
	}
	return int64(max(0, ptr.Deref(s.source.Pods.Replicas, max(1, s.source.Pods.Parallelism))))
}
