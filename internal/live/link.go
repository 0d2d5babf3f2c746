package live

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// Link joins each VPA to its target. Of an object that was read twice, the last one counts.
func (r *Reading) Link(kinds kube.CustomKinds) (*State, error) {
	outOfScope := func(o *kube.Object) bool { return !r.Scope.covers(o.Namespace) }
	objects := slices.DeleteFunc(kube.Unique(r.Objects, ""), outOfScope)
	slices.SortFunc(objects, func(a, b *kube.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	graph := kube.NewGraph(slices.Concat(objects, r.Definitions), kinds, "")
	targets := map[*kube.Object]*kube.Workload{}
	for _, o := range objects {
		if o.VPA == nil {
			continue
		}
		o.VPA.Target, targets[o] = graph.TargetOf(o)
		// A target that could not be read still has scalers, and rival VPAs.
		if targets[o] == nil {
			targets[o] = graph.AddStandIn(targetOf(o), o.Position)
		}
	}
	graph.Link()
	state := &State{
		Cluster:         r.Cluster,
		At:              r.At,
		ScalersUnread:   r.ScalersUnread,
		Graph:           graph,
		workloads:       map[kube.Key]*Workload{},
		namespaceLabels: r.namespaceLabels,
		Nodes:           r.nodes,
		Record:          r.Record,
		namesakes:       map[kube.Key][]*kube.Object{},
	}
	for _, o := range kube.Unique(slices.Concat(r.Elsewhere, r.Objects), "") {
		if o.Pods != nil {
			key := kube.KeyOf("", o.Ref)
			state.namesakes[key] = append(state.namesakes[key], o)
		}
	}
	for _, w := range graph.Workloads {
		if !w.IsStandIn() {
			state.workloads[w.Key("")] = &Workload{w, r.replicas[w.Object], w.Template, &Observation{}, graph}
		}
	}
	linked := map[*kube.Object]*VPA{}
	for o, target := range targets {
		linked[o] = r.linkVPA(state, o, target)
	}
	if err := r.observe(state, linked); err != nil {
		return nil, err
	}
	state.Uncovered = r.uncovered(state, linked)
	var invalid finding.List
	for _, o := range objects {
		switch v := linked[o]; {
		case v == nil:
		case !r.Scope.Unmanaged && !o.IsManagedVPA():
			state.Unmanaged++
		default:
			for _, rival := range targets[o].VPAs {
				if rival != o {
					v.Rivals = append(v.Rivals, linked[rival])
				}
			}
			state.VPAs = append(state.VPAs, v)
			invalid = append(invalid, v.invalid...)
		}
	}
	return state, invalid.Err()
}

// linkVPA works on a copy, so that a reading can be linked again under another config.
func (r *Reading) linkVPA(state *State, o *kube.Object, target *kube.Workload) *VPA {
	v, graph := *r.vpas[o], state.Graph
	v.Target = targetOf(o)
	v.Scalers = target.Scalers
	whole := v.withRecommendation()
	for _, recommended := range whole.Status.Recommendation.ContainerRecommendations {
		name := recommended.ContainerName
		usage := evidence.OfVPA(whole, recommended, r.checkpoints[checkpointKey{v.Namespace, v.Name, name}])
		usage.At, usage.Health = r.At, r.healthOf(graph, target, name)
		if usage.CPU != nil || usage.Memory != nil {
			v.Containers = append(v.Containers, usage)
		}
	}
	unread := r.Unread(v.TargetKey().GroupKind, v.Namespace)
	if !target.IsStandIn() {
		v.Workload = new(*state.Workload(target.Key("")))
		v.Workload.Template = nil
		unread = ""
		switch templates := target.PossibleTemplates(v.ContainerNames()...); {
		case len(templates) == 1:
			v.Workload.Template = templates[0]
		case len(templates) > 1 && len(v.Containers) > 0:
			unread = AmbiguousTemplates(templates)
		}
	}
	v.diagnose(unread, target.VPAs, graph.ScalableOwner(target))
	return &v
}

func targetOf(vpa *kube.Object) finding.Ref {
	target := vpa.VPA.Target
	target.Namespace = vpa.Namespace
	return target
}

// AmbiguousTemplates says why none of a workload's templates can be taken for the one that its VPA sizes.
func AmbiguousTemplates(templates []*kube.Template) string {
	return fmt.Sprintf("its pod template could be %s or %s; "+
		"name it under kinds in the config, and pass that with --config", templates[0].Path, templates[1].Path)
}

// ContainerNames returns the names of the containers that have a recommendation.
func (v *VPA) ContainerNames() (names []string) {
	for _, c := range v.Containers {
		names = append(names, c.Container)
	}
	return names
}

// TargetKey returns the key of the VPA's target.
func (v *VPA) TargetKey() kube.Key { return kube.KeyOf(v.Namespace, v.Target) }
