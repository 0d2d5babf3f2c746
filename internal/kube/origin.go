package kube

import (
	"iter"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
)

// Origin says how an object was made. The builder that made it records this; an object of a plain file has none.
type Origin struct {
	// Step is the innermost of those that led to the object.
	Step *Step
	// Written is the object as its file has it, before any step changed it. It is nil for a generated one.
	Written *Object
	// Patches has the strategic merge patches that were applied to it from files, in their order.
	Patches []*Object
	// Chart is set if Helm rendered it. Written then has only its template's name, if that is the user's.
	Chart *Chart
	// Rendered is what that chart called it.
	Rendered finding.Ref
	// DataFiles has, for each key of a generated ConfigMap, the file that it was read from.
	DataFiles map[string]string
	// Sensitive is true if a value of a Secret went into the object.
	Sensitive bool
}

// Chart stands for one render of a chart.
type Chart struct{ Name string }

// Position returns where to edit the object.
func (o *Origin) Position() finding.Position {
	if o.Written != nil {
		return o.Written.Position
	}
	return o.Step.Position
}

// Step is one thing that was built, such as a kustomization, a chart or a HelmRelease.
type Step struct {
	Kind     string
	Position finding.Position
	// Files has those that this step read itself.
	Files []string
	// Deployer is the object that an expansion followed in this step, if any.
	Deployer *Object
	// Cluster is the Name of the one that it deploys to, if that is not its own.
	Cluster string
	// Parent is the step that asked for this one, if any.
	Parent *Step
}

// Chain yields the steps that led to an object, from the innermost to the outermost.
func (o *Object) Chain() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		if o.Origin == nil {
			return
		}
		for step := o.Origin.Step; step != nil; step = step.Parent {
			if !yield(step) {
				return
			}
		}
	}
}

// MoveTo says that the object was made at a position, and has no lines of its own that a person could edit.
func (o *Object) MoveTo(at finding.Position) {
	o.Position = at
	o.annotationPositions = nil
}

// SetOrigin gives a built object its origin, and the positions of what it was built from.
func (o *Object) SetOrigin(origin *Origin) {
	o.Origin = origin
	o.MoveTo(origin.Position())
	sources := origin.Patches
	if origin.Written != nil {
		sources = slices.Concat([]*Object{origin.Written}, sources)
	}
	// An annotation's position is in the last source that wrote its present value.
	for _, source := range slices.Backward(sources) {
		for _, place := range source.annotationPositions {
			if source.Annotations[place.key] == o.Annotations[place.key] {
				o.annotationPositions = append(o.annotationPositions, place)
			}
		}
	}
}

// IsSensitive reports whether a value of a Secret went into the object.
func (o *Object) IsSensitive() bool { return o.Origin != nil && o.Origin.Sensitive }

// IsFromChart reports whether Helm rendered the object.
func (o *Object) IsFromChart() bool { return o.Origin != nil && o.Origin.Chart != nil }

// Written returns the object as its file has it, or itself if no build made it from one.
func (o *Object) Written() *Object {
	if o.Origin == nil || o.Origin.Written == nil {
		return o
	}
	return o.Origin.Written
}
