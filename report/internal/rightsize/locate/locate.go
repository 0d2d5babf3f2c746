// Package locate finds where each request and limit of a workload is written, or would be:
// in a manifest, in a layer of a chart's values, or in the patch that a run is to write.
package locate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/probe"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// Figure is a request or a limit of a container.
type Figure struct {
	*sources.Workload
	Sized     *kube.Template
	Container *kube.Container
	Section   kube.Section
	Resource  corev1.ResourceName
}

// path returns the figure's path in its object.
func (f Figure) path() []string {
	return append(f.Sized.ResourcesPath(f.Container), string(f.Section), string(f.Resource))
}

// Field returns it as a field of its chart's render.
func (f Figure) Field() probe.Field { return probe.FieldOf(f.Origin.Rendered, f.path()...) }

// Location is a place, and how to write it. Figures that are written in one place share one Location.
type Location struct {
	decide.Place
	// Address has no file if there is an obstacle.
	edit.Address
	// ValuesPath is set for one of a chart's values.
	ValuesPath probe.Path
	// Block has the chart's defaults that must be written along with it, since the user's first value ends them.
	Block []probe.Setting
	// OverridesHidden is true if it would override values that only the cluster knows, and no layer in view sets it.
	OverridesHidden bool
	// Own is the container as the same definition has it. It is nil for one of a chart's values.
	Own *kube.Container
}

// Settings returns the edits that give the location a value: those of its Block, and its own.
func (l *Location) Settings(value string) (block []edit.Setting, own edit.Setting) {
	// A path ends in a section and a resource, such as requests.cpu. The block starts above those.
	top := l.Address
	top.Path = top.Path[:max(0, len(top.Path)-2)]
	for _, s := range l.Block {
		block = append(block, edit.Setting{Address: top.Below(s.Path[len(s.Path)-2:]...), Value: s.Value})
	}
	return block, edit.Setting{Address: l.Address, Value: value}
}

// FixByHand is the usual fix where a location has an obstacle.
const FixByHand = "edit it by hand, or use --patch"

// Overridden is the cause for a value that something sets after the place where it is written.
const Overridden = "an inline patch, a JSON patch or a transformer sets it"

// Blocked returns a location that cannot be written.
func Blocked(cause, fix string) *Location {
	return &Location{Place: decide.Place{Obstacle: &decide.Obstacle{Cause: cause, Fix: fix}}}
}

// Locator finds locations.
type Locator struct {
	// Probes has the releases that were probed. The figures of any other release are blocked.
	Probes map[*source.Release]*probe.Result

	set         *sources.Set
	files       *edit.Files
	known       map[string]*Location
	layers      map[*source.Release][]layer
	definitions definitions
	// readers has the deployers that take values from each file.
	readers map[string]map[finding.Position]bool
}

// New returns a Locator for a set of sources.
func New(set *sources.Set, files *edit.Files) *Locator {
	return &Locator{
		Probes:      map[*source.Release]*probe.Result{},
		set:         set,
		files:       files,
		known:       map[string]*Location{},
		layers:      map[*source.Release][]layer{},
		definitions: definitions{},
	}
}

// InPlace returns where a figure is written in the sources.
func (l *Locator) InPlace(f Figure) *Location {
	if f.Release != nil && !isPatchedAfterChart(f) {
		return l.inValues(f)
	}
	return l.inManifest(f)
}

// intern returns the first location that was found under a key, so that figures written in one place share it.
func (l *Locator) intern(found *Location, key ...string) *Location {
	joined := strings.Join(key, "\x00")
	if l.known[joined] == nil {
		l.known[joined] = found
	}
	return l.known[joined]
}

func (l *Locator) internByAddress(found *Location) *Location {
	key := []string{l.files.Canonical(found.File), fmt.Sprint(found.Line, found.Object)}
	return l.intern(found, append(key, found.Path...)...)
}

// FilesOf returns the canonical paths of the files in which a workload's figures may be written.
func (l *Locator) FilesOf(w *sources.Workload) (files []string) {
	for _, definition := range definitionsOf(w.Object) {
		files = append(files, l.files.Canonical(definition.Position.File))
	}
	for _, layer := range l.layersOf(w) {
		if layer.fixed == "" {
			files = append(files, l.files.Canonical(layer.File))
		}
	}
	return files
}
