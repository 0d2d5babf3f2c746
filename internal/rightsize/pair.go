package rightsize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// A roster has the subjects that make each workload, by each name of their cluster, and under "" all of them.
type roster map[string]map[kube.Key][]*subject

func (p *planner) newRoster() roster {
	r := roster{}
	for _, s := range p.subjects {
		key := kube.KeyOf(cmp.Or(s.Namespace, s.deployment.Cluster.Namespace, p.Namespace), s.RunsAs())
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(s.names, "")))) {
			if r[name] == nil {
				r[name] = map[kube.Key][]*subject{}
			}
			r[name][key] = append(r[name][key], s)
		}
	}
	return r
}

func (r roster) buildersOf(cluster string, t instance) (all []*subject) {
	names := []string{t.key.Name}
	if t.workload != nil && t.workload.Name == t.key.Name+kube.PrimarySuffix {
		names = append(names, t.workload.Name)
	}
	for _, name := range names {
		for _, namespace := range []string{t.key.Namespace, ""} {
			all = append(all, r[cluster][kube.Key{GroupKind: t.key.GroupKind, Namespace: namespace, Name: name}]...)
		}
	}
	return all
}

// pair gives each subject the workloads that it runs as. Evidence belongs to a build that has its cluster's name.
// If none that it runs has, it belongs to the one that makes the workload, and is refused if there may be several.
func (p *planner) pair() {
	roster, isBound := p.newRoster(), map[string]bool{}
	for _, d := range p.checkout.Deployments {
		if d.Err != nil || d.Cluster.Name != "" {
			for _, name := range p.checkout.Names(d, nil) {
				isBound[name] = true
			}
		}
	}
	running := map[kube.Key]instance{}
	for _, state := range p.clusters {
		name, instances := "", instancesOf(state)
		isBuiltByName := func(t instance) bool { return len(roster.buildersOf(state.Cluster, t)) > 0 }
		// Beside declared clusters, a name that the user gave is that of one of them, or of none.
		isOther := len(p.Clusters) > 0 && slices.Contains(p.Named, state.Cluster) ||
			p.checkout.HasValuesFor(state.Cluster)
		if isOther || isBound[state.Cluster] || slices.ContainsFunc(instances, isBuiltByName) {
			name, isBound[state.Cluster] = state.Cluster, true
		}
		for _, t := range instances {
			if t.hasSource() {
				running[t.key] = t
			}
			switch found := roster.buildersOf(name, t); {
			case len(found) == 1 && (name != "" || !p.mayHaveUnseenTwin(found[0])):
				found[0].addInstance(t)
			case len(found) == 0 && t.vpa != nil:
				p.plan.WithoutSource++
			}
		}
	}
	for _, t := range running {
		holdUnpaired(roster.buildersOf("", t), t.state.Cluster, isBound[t.state.Cluster])
	}
}

// holdUnpaired says of the subjects that make one workload why a cluster that runs it is not theirs.
func holdUnpaired(rivals []*subject, cluster string, isBound bool) {
	for _, s := range rivals {
		switch {
		case len(s.instances) > 0:
		case isBound && !slices.Contains(s.names, cluster):
			s.hold = decide.Reason{Code: decide.NoEvidence, Fix: nameFor(s, rivals)}
		default:
			s.hold = decide.Reason{Code: decide.Unpaired, Who: cluster, Fix: nameFor(s, rivals)}
			i := slices.IndexFunc(rivals, func(other *subject) bool { return other != s && !other.isAsked })
			if i >= 0 {
				s.hold.Cause = &decide.Reason{Code: decide.Rival, Who: rivals[i].label()}
			}
		}
	}
}

// mayHaveUnseenTwin reports whether something that cannot be built may make the same workload with other sizes.
func (p *planner) mayHaveUnseenTwin(s *subject) bool {
	file := s.Written().Position.File
	hasLayers := s.Origin != nil && (len(s.Origin.Patches) > 0 || s.IsFromChart())
	return hasLayers && p.checkout.Unseen(file) != ""
}

// nameFor returns the first of a subject's names that none of its rivals has.
func nameFor(s *subject, rivals []*subject) string {
	for _, name := range s.names {
		isRivals := func(other *subject) bool { return other != s && slices.Contains(other.names, name) }
		if !s.isAsked || !slices.ContainsFunc(rivals, isRivals) {
			return name
		}
	}
	return ""
}

// addInstance takes one workload of each cluster. A source with no namespace may match several: then it takes the one
// with evidence, and the others are its namesakes.
func (s *subject) addInstance(t instance) {
	last := len(s.instances) - 1
	switch {
	case last < 0 || s.instances[last].state != t.state:
		s.instances = append(s.instances, t)
	case !s.instances[last].hasEvidence():
		s.instances[last] = t
	case t.hasEvidence():
		detail := fmt.Sprintf("it matches workloads in the namespaces %s and %s; choose one with -n",
			s.instances[last].key.Namespace, t.key.Namespace)
		s.hold = decide.Reason{Code: decide.Unpaired, Detail: detail}
	}
}

// A namesake is a live workload that no build accounts for.
type namesake struct {
	*kube.Object
	cluster string
}

// namesakes returns a function that finds those with the kind and the name of a subject.
func (p *planner) namesakes() func(*subject) []namesake {
	isAccounted := map[*live.State]map[kube.Key]bool{}
	for _, state := range p.clusters {
		isAccounted[state] = map[kube.Key]bool{}
	}
	isBuilt := map[kube.Key]bool{}
	for _, s := range p.subjects {
		for _, t := range s.instances {
			isAccounted[t.state][kube.KeyOf(t.key.Namespace, s.Ref)] = true
		}
		if s.Namespace != "" && len(s.instances) == 0 {
			isBuilt[s.Key("")] = true
		}
	}
	known := map[kube.Key][]namesake{}
	return func(s *subject) []namesake {
		key := kube.KeyOf("", s.Ref)
		if _, found := known[key]; !found {
			known[key] = nil
			for _, state := range p.clusters {
				for _, o := range state.Namesakes(s.Ref) {
					// A build with no evidence may be that one's, and is then seen by the rebuild.
					if !isAccounted[state][o.Key("")] && !isBuilt[o.Key("")] {
						known[key] = append(known[key], namesake{o, state.Cluster})
					}
				}
			}
		}
		return known[key]
	}
}

// has reports whether it has the amount of a subject's figure, which could then be its own.
func (n namesake) has(s *subject, f decide.Figure) bool {
	c := n.Pods.Template(s.template.Path).Container(f.Container)
	return c != nil && locate.IsSameAmount(c.In(f.Section).Text(f.Resource), amountOf(s.template, f))
}
