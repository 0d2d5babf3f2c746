package locate

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
)

// A reader is one release, or one workload of no chart, in one deployment.
type reader struct {
	build   string
	release *source.Release
	object  *kube.Object
}

func readerOf(w *Workload) reader {
	if w.Release != nil {
		return reader{build: w.Build, release: w.Release}
	}
	return reader{build: w.Build, object: w.Object}
}

// IsWith reports whether two workloads are one, or are of one release in one deployment.
func (w *Workload) IsWith(other *Workload) bool { return readerOf(w) == readerOf(other) }

// IsSameApp reports whether two workloads are environments of one app, or parts of one release.
func (w *Workload) IsSameApp(other *Workload) bool {
	switch {
	case w.Build == other.Build:
		return w.IsWith(other)
	case w.Release == nil || other.Release == nil:
		return w.Release == other.Release && w.Written().Position == other.Written().Position
	}
	return w.Origin.Rendered.Name == other.Origin.Rendered.Name ||
		w.Deployer != nil && other.Deployer != nil && w.Deployer.Name == other.Deployer.Name
}

// AlsoReaches reports whether a workload's own location is read by the release or the build of another.
func (l *Location) AlsoReaches(owner, other *Workload) bool {
	return l.readers[readerOf(other)] && !owner.IsWith(other)
}

// readersOf returns those that take values from a layer, or are patched by a file or a list.
func (l *Locator) readersOf(at change.Address) map[reader]bool {
	if l.readers == nil {
		l.readers = map[string]map[reader]bool{}
		for _, w := range l.workloads {
			l.addReader(w)
		}
	}
	return l.readers[l.keyOf(at)]
}

func (l *Locator) addReader(w *Workload) {
	addresses := listsOf(w)
	for _, layer := range l.layersOf(w) {
		addresses = append(addresses, layer.Address)
	}
	for _, definition := range definitionsOf(w.Object) {
		addresses = append(addresses, addressOf(definition))
	}
	for _, at := range addresses {
		key := l.keyOf(at)
		if l.readers[key] == nil {
			l.readers[key] = map[reader]bool{}
		}
		l.readers[key][readerOf(w)] = true
	}
}

func addressOf(definition *kube.Object) change.Address {
	return change.Address{Position: definition.Position, Object: definition.Ref}
}

// overridden returns what a patch has to change to size a workload: its deployer if it has a chart's values.
func overridden(w *Workload) (*kube.Object, finding.Ref) {
	switch {
	case w.Deployer != nil:
		return w.Deployer.Object, w.Deployer.Written().Ref
	case w.Release != nil:
		return w.Object, w.Origin.Rendered
	}
	return w.Object, w.Written().Ref
}

// listsOf returns the lists of patches that reach a workload, the innermost first. Each has the target as its Object.
func listsOf(w *Workload) (lists []change.Address) {
	o, target := overridden(w)
	for step := range o.Chain() {
		list := change.Address{Position: finding.Position{File: step.Position.File, Line: 1}, Object: target}
		if step.Kind == kustomize.Kind {
			lists = append(lists, list.Below("patches"))
		}
		deployer := step.Deployer
		if deployer == nil {
			continue
		}
		isWritten := deployer.Origin == nil || deployer.Origin.Written != nil && !deployer.IsFromChart()
		list.Position = deployer.Written().Position
		switch {
		case !isWritten:
		case deployer.GroupKind() == kube.FluxKustomizationKind:
			return append(lists, list.Below("spec", "patches"))
		case deployer.GroupKind() == kube.ApplicationKind && len(lists) > 0:
			return append(lists, list.Below("spec", "source", "kustomize", "patches"))
		}
		break
	}
	return lists
}

// Own returns where a figure can override its value for the fewest other builds, or nil. That is a layer or a patch
// that it has, or else a new patch. A chart's value is at the given path, unless its release was probed.
func (l *Locator) Own(f Figure, path probe.Path, accepts func(*Location) bool) *Location {
	var best *Location
	var block []probe.Setting
	if result := l.Probes[f.Release]; result != nil {
		path = result.Paths[f.Field()]
		block = blockOf(f, path, result)
	}
	offer := func(read change.Address, find func() *Location) {
		if readers := l.readersOf(read); best == nil || len(readers) < len(best.readers) {
			if found := find(); found != nil && found.IsNew && accepts(found) {
				best, found.readers = found, readers
			}
		}
	}
	existing := func(in change.Address, found Location, path ...string) {
		found.Address = in.Below(path...)
		offer(in, func() *Location { return l.check(l.internByAddress(&found)) })
	}
	isInValues := f.Release != nil && path != nil && !isPatchedAfterChart(f)
	if isInValues {
		if chosen, _ := l.choose(f.Workload, path); chosen != nil {
			existing(chosen.Address, Location{ValuesPath: path, Block: block}, path...)
		}
	} else if patch := f.lastPatch(); patch != nil {
		existing(addressOf(patch), Location{}, f.Path()...)
	}
	inPatch := Location{IsNew: true, Override: &Override{Sized: f.Sized, Container: f.Container.Name}}
	inPatch.Path = []string{string(f.Section), string(f.Resource)}
	switch field := valuesField(f.Workload); {
	case f.Deployer != nil && isInValues && field != nil && !path.HasIndex():
		inPatch.Override.Sized, inPatch.Override.Container = nil, ""
		inPatch.Path, inPatch.ValuesPath, inPatch.Block = slices.Concat(field, path), path, block
	case f.Deployer != nil, kube.IsCustom(f.GroupKind()), f.Sized.Container(f.Container.Name) != f.Container:
		// kustomize would replace a custom kind's containers whole, and VPA sizes no init container.
		return best
	}
	for _, list := range listsOf(f.Workload) {
		offer(list, func() *Location { return l.inList(list, inPatch) })
	}
	return best
}

// lastPatch returns the last file that patches the figure's container, or nil.
func (f Figure) lastPatch() *kube.Object {
	for _, definition := range slices.Backward(definitionsOf(f.Object)) {
		if definition != f.Written() && f.containerIn(definition) != nil {
			return definition
		}
	}
	return nil
}

// valuesField returns the field of a deployer into which a patch can merge values, or nil.
func valuesField(w *Workload) []string {
	if isOfHelmRelease(w) {
		return []string{"spec", "values"}
	}
	field := []string{"spec", "source", "helm", "valuesObject"}
	if w.Deployer != nil && slices.ContainsFunc(w.Release.Layers, func(from source.Layer) bool {
		return slices.Equal(from.Path, field)
	}) {
		return field
	}
	return nil
}

// inList returns a location in a patch that a list is to get, or nil if it cannot.
func (l *Locator) inList(list change.Address, found Location) *Location {
	override := *found.Override
	override.List, override.Target, found.Override = list, list.Object, &override
	override.List.Object, found.File = finding.Ref{}, list.File
	if !override.isInline() {
		found.File = filepath.Join(filepath.Dir(list.File), OverrideFile)
	}
	key := override.key(l)
	if _, known := l.takesPatches[key]; !known {
		l.takesPatches[key] = l.canAddTo(override, found.File)
	}
	if !l.takesPatches[key] {
		return nil
	}
	return l.intern(&found, l.keyOf(list), override.Container, fmt.Sprint(found.Path))
}
