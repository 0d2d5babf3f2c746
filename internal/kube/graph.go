package kube

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
)

// Workload is an object that runs pods, or might, and the objects that refer to it.
type Workload struct {
	*Object
	// Index is its place among the graph's objects, or -1 for a stand-in.
	Index int
	// KnownKind is false for a custom kind that no config names.
	KnownKind bool
	// Template is nil when it is unknown. That of a Rollout may be its TemplateSource's.
	Template *Template
	// Scalers has its HPAs and ScaledObjects.
	Scalers, VPAs []*Object
	// TemplateSource is the workload that a Rollout's workloadRef names, usually a Deployment.
	TemplateSource *Workload
	// Rollouts has those whose workloadRef names this workload, and so run its template.
	Rollouts []*Workload
	// HasPrimary is true if Flagger runs its pods in a copy, and scales the workload itself to zero.
	HasPrimary bool
}

// PrimarySuffix ends the name of Flagger's copy of a workload.
const PrimarySuffix = "-primary"

// RunsAs returns the workload that has its pods in a cluster.
func (w *Workload) RunsAs() finding.Ref {
	ref := w.Ref
	if w.HasPrimary {
		ref.Name += PrimarySuffix
	}
	return ref
}

// IsStandIn reports whether the workload is only named, and not among the objects.
func (w *Workload) IsStandIn() bool { return w.Index < 0 }

// PossibleTemplates returns the workload's template. For a kind that no config names, it returns everything under
// spec that looks like one, narrowed to those that have one of the containers if any does.
// If nothing looks like one, spec.resources may stand in for a template.
func (w *Workload) PossibleTemplates(containers ...string) (found []*Template) {
	if w.KnownKind {
		if w.Template == nil {
			return nil
		}
		return []*Template{w.Template}
	}
	var fitting []*Template
	for i := range w.Pods.templates {
		if t := &w.Pods.templates[i]; strings.HasPrefix(t.Path+".", "spec.") {
			found = append(found, t)
			if slices.ContainsFunc(containers, func(name string) bool { return t.Container(name) != nil }) {
				fitting = append(fitting, t)
			}
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	if main := MainContainer(w.Kind, containers); len(found) == 0 && main != "" && w.Pods.HasOwnResources() {
		return []*Template{w.Pods.OwnResourcesTemplate(main)}
	}
	return found
}

// Graph links workloads to their scalers, VPAs, budgets and Rollouts. Add any stand-ins, then call Link.
type Graph struct {
	Objects []*Object
	// Workloads is in the order of Objects, with the stand-ins last.
	Workloads []*Workload

	kinds            CustomKinds
	assumedNamespace string
	byName           map[Key][]*Workload
	definitions      map[schema.GroupKind]*Definition
	// heaps has the heap settings of each ConfigMap.
	heaps map[Key][]Heap
	// podIndex is built on first use, since many inputs have no selector to match.
	podIndex func() *podIndex
}

// NewGraph picks out the workloads. Objects with no namespace count as in assumedNamespace, which may be empty.
func NewGraph(objects []*Object, kinds CustomKinds, assumedNamespace string) *Graph {
	g := &Graph{
		Objects:          objects,
		kinds:            kinds,
		assumedNamespace: assumedNamespace,
		byName:           make(map[Key][]*Workload, len(objects)),
		definitions:      map[schema.GroupKind]*Definition{},
		heaps:            map[Key][]Heap{},
	}
	g.podIndex = sync.OnceValue(g.indexPods)
	for i, o := range objects {
		switch {
		case o.Pods != nil:
			g.add(o, i)
		case o.Definition != nil:
			g.definitions[o.Definition.Kind] = o.Definition
		case o.heaps != nil:
			g.heaps[o.Key(assumedNamespace)] = o.heaps
		}
	}
	return g
}

// AddStandIn adds a workload that is named at a position, but made elsewhere.
func (g *Graph) AddStandIn(ref finding.Ref, at finding.Position) *Workload {
	return g.add(&Object{Ref: ref, Position: at, Pods: &Pods{}}, -1)
}

func (g *Graph) add(o *Object, index int) *Workload {
	path := g.kinds.podTemplate(o.GroupKind())
	template := o.Pods.Template(cmp.Or(path, DefaultPodTemplate))
	w := &Workload{Object: o, Index: index, KnownKind: path != "", Template: template}
	g.Workloads = append(g.Workloads, w)
	g.addNames(w)
	return w
}

// Link follows the references, except those of local config.
func (g *Graph) Link() *Graph {
	for _, o := range g.Objects {
		switch {
		case o.IsLocalConfig():
		case o.Scaler != nil:
			if w := g.Find(o, o.Scaler.Target); w != nil {
				w.Scalers = append(w.Scalers, o)
			}
		case o.Canary != nil:
			if w := g.Find(o, *o.Canary); w != nil {
				w.HasPrimary = true
			}
		case o.VPA != nil:
			if w := g.Find(o, o.VPA.Target); w != nil {
				w.VPAs = append(w.VPAs, o)
			}
		}
	}
	for _, rollout := range g.Workloads {
		if ref := rollout.Pods.WorkloadRef; ref != nil && !rollout.IsLocalConfig() {
			if source := g.Find(rollout.Object, *ref); source != nil && source != rollout {
				rollout.TemplateSource = source
				rollout.Template = source.Template
				source.Rollouts = append(source.Rollouts, rollout)
			}
		}
	}
	return g
}

// Namespace returns the namespace in which an object counts as being.
func (g *Graph) Namespace(o *Object) string { return cmp.Or(o.Namespace, g.assumedNamespace) }
