package rightsize

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// applySelector stops asking for the workloads that it does not match. Their evidence still counts where they share
// a value.
func (p *planner) applySelector() {
	if p.Selector == nil || p.Selector.Empty() {
		return
	}
	var unknown []string
	selected, namespaces := 0, map[*kube.Graph]map[string]labels.Set{}
	for _, s := range p.subjects {
		if !s.isAsked {
			continue
		}
		if namespaces[s.graph] == nil {
			namespaces[s.graph] = namespacesIn(s.graph)
		}
		set, isKnown := p.labelsOf(s, namespaces[s.graph])
		if s.pod.Asked = isKnown && p.Selector.Matches(set); s.pod.Asked {
			selected++
		} else if !isKnown && s.hasSource() {
			unknown = append(unknown, s.instances[0].key.Namespace)
		}
		s.workload = new(*s.workload) // the sources serve other plans too
		s.isAsked = s.pod.Asked
	}
	if unknown = slices.Compact(slices.Sorted(slices.Values(unknown))); len(unknown) > 0 {
		p.plan.warn(finding.Finding{
			Message: "the selector passes over the workloads in " + joinNames(unknown) +
				" that lack its labels, as no Namespace in view shows them either",
			Fix: "add the Namespaces to the dump, or grant the right to list them",
		})
	} else if selected == 0 {
		p.plan.warn(finding.Finding{Message: fmt.Sprintf("no workload matches the selector %.200s", p.Selector)})
	}
}

func namespacesIn(graph *kube.Graph) map[string]labels.Set {
	all := map[string]labels.Set{}
	for _, o := range graph.Objects {
		if o.GroupKind() == kube.NamespaceKind {
			all[o.Name] = o.Labels
		}
	}
	return all
}

// labelsOf returns the labels that the selector asks for: a workload's own, or else those of its Namespace.
func (p *planner) labelsOf(s *subject, namespaces map[string]labels.Set) (set labels.Set, isKnown bool) {
	set, isKnown = labels.Set{}, true
	requirements, _ := p.Selector.Requirements()
	for _, r := range requirements {
		key, name := r.Key(), s.Namespace
		inCluster, isRead := "", false
		if len(s.instances) > 0 {
			t := s.instances[0]
			name = t.key.Namespace
			inCluster, isRead = t.state.Label(t.workload, name, key)
		}
		namespace, isBuilt := namespaces[name]
		switch own, isOwn := s.Labels[key]; {
		case isOwn:
			set[key] = own
		case inCluster != "" || namespace.Has(key):
			set[key] = cmp.Or(inCluster, namespace[key])
		default:
			isKnown = isKnown && (isRead || isBuilt)
		}
	}
	return set, isKnown
}
