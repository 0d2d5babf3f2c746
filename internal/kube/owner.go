package kube

import (
	"fmt"

	"github.com/vpagen/vpagen/internal/finding"
)

// Owners looks up the controllers of objects in one namespace.
type Owners struct {
	// IsScalable reports whether a custom kind has the scale subresource.
	IsScalable func(finding.Ref) bool
	// ControllerOf returns the controller of an object of a well-known kind, or nil if it has none or is unknown.
	ControllerOf func(finding.Ref) *finding.Ref
}

// ScalableOwner returns the owner that a VPA has to target instead of a workload with this controller, or nil.
func (o Owners) ScalableOwner(workload finding.Ref, controller *finding.Ref) (target *finding.Ref) {
	// VPA sees the owners of the well-known kinds only: a scale subresource shows none.
	if _, found := WellKnown(workload.Kind); !found {
		return nil
	}
	const maxOwnerDepth = 8
	for range maxOwnerDepth {
		if controller == nil {
			break
		}
		if _, found := WellKnown(controller.Kind); !found {
			if GroupKindOf(*controller) == RolloutKind || o.IsScalable(*controller) {
				return controller
			}
			break
		}
		target, controller = controller, o.ControllerOf(*controller)
	}
	return target
}

// ScalableOwner is Owners.ScalableOwner, answered from the objects and the definitions in the graph.
func (g *Graph) ScalableOwner(w *Workload) *finding.Ref {
	if w.Controller == nil {
		return nil
	}
	return Owners{
		IsScalable: func(ref finding.Ref) bool {
			definition := g.Definition(GroupKindOf(ref))
			return definition != nil && definition.Scalable
		},
		ControllerOf: func(ref finding.Ref) *finding.Ref {
			if owner := g.Find(w.Object, ref); owner != nil {
				return owner.Controller
			}
			return nil
		},
	}.ScalableOwner(w.Ref, w.Controller)
}

// ExplainOwned says why VPA refuses a target that has an owner, and what to do.
func ExplainOwned(target, owner finding.Ref) (cause, fix string) {
	cause = fmt.Sprintf("VPA refuses %s %s as a target, since %s %s owns it",
		target.Kind, target.Name, owner.Kind, owner.Name)
	fix = fmt.Sprintf("target {apiVersion: %s, kind: %s, name: %s} instead", owner.APIVersion, owner.Kind, owner.Name)
	return cause, fix
}
