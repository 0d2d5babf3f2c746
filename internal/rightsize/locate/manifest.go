package locate

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/kube"
)

// definitionsOf returns an object as its file has it, if one does, and then its patches.
func definitionsOf(o *kube.Object) []*kube.Object {
	switch {
	case o.Origin == nil:
		return []*kube.Object{o}
	case o.Origin.Written == nil || o.IsFromChart():
		return o.Origin.Patches
	}
	return append([]*kube.Object{o.Origin.Written}, o.Origin.Patches...)
}

// containerIn returns the figure's container as a definition has it, or nil.
func (f Figure) containerIn(definition *kube.Object) *kube.Container {
	switch {
	case definition.Pods == nil:
		return nil
	case f.Sized.Path == kube.OwnResourcesPath && definition.Pods.HasOwnResources():
		return &definition.Pods.OwnResourcesTemplate(f.Container.Name).Containers[0]
	}
	if template := definition.Pods.Template(f.Sized.Path); template != nil {
		for _, c := range template.AllContainers() {
			if c.Name == f.Container.Name {
				return c
			}
		}
	}
	return nil
}

func (f Figure) isSetIn(definition *kube.Object) bool {
	c := f.containerIn(definition)
	return c != nil && c.In(f.Section).Text(f.Resource) != ""
}

func isPatchedAfterChart(f Figure) bool { return slices.ContainsFunc(f.Origin.Patches, f.isSetIn) }

// hasNoDefinition reports whether a build made the workload, and no file defines its pods or sets the figure.
func (f Figure) hasNoDefinition() bool {
	if f.Origin == nil || f.Release != nil {
		return false
	}
	isWritten := f.Origin.Written != nil && f.Origin.Written.Pods != nil
	return !isWritten && !isPatchedAfterChart(f)
}

// inManifest finds the definition that decides a figure.
func (l *Locator) inManifest(f Figure) *Location {
	switch {
	case f.Origin == nil && f.Position.File == "stdin":
		return blocked("it was read from stdin", FixByHand)
	case f.hasNoDefinition():
		return foreign("no file here defines it", FixByHand)
	}
	at := func(in *kube.Object) *Location {
		address := change.Address{Position: in.Position, Object: in.Ref, Path: f.Path()}
		return l.internByAddress(&Location{Address: address})
	}
	lacksContainer := func(in *kube.Object) bool { return f.containerIn(in) == nil }
	declarers := slices.DeleteFunc(slices.Clone(definitionsOf(f.Object)), lacksContainer)
	setters := slices.DeleteFunc(slices.Clone(declarers), func(in *kube.Object) bool { return !f.isSetIn(in) })
	built, isSet := f.Container.In(f.Section).Get(f.Resource)
	if !isSet && len(setters) == 0 && len(declarers) > 0 {
		return at(declarers[0])
	}
	if len(setters) > 1 && setters[0] == f.Origin.Written {
		setters = setters[1:] // any patch overrides the original
	}
	if n := len(setters); n > 0 && f.containerIn(setters[n-1]).In(f.Section).IsPlaceholder(f.Resource) {
		placeholder := f.containerIn(setters[n-1]).In(f.Section).Text(f.Resource)
		return blocked(fmt.Sprintf("%s has %.60s for it", setters[n-1].Position, placeholder),
			"change it where that gets its value")
	}
	setters = slices.DeleteFunc(setters, func(in *kube.Object) bool {
		written, _ := f.containerIn(in).In(f.Section).Get(f.Resource)
		return !isSet || written.Cmp(built) != 0
	})
	switch len(setters) {
	case 0:
		return &Location{Obstacle: Overridden(f.Workload)}
	case 1:
		return at(setters[0])
	}
	return blocked(fmt.Sprintf("both %s and %s set it", setters[0].Position, setters[1].Position), FixByHand)
}
