// Package locate finds where each request and limit of a workload is written, or would be:
// in a manifest, in a layer of a chart's values, or in the patch that a run is to write.
package locate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Workload is an object of a build that has containers to size.
type Workload struct {
	*kube.Workload
	// Release is nil for what no chart makes.
	Release *source.Release
	// Deployer is the HelmRelease or the Application that renders its chart, if any.
	Deployer *manifest.Item
	// Parent is the chart that made the Deployer, if one did.
	Parent *source.Release
	// Build names the deployment that it is a part of.
	Build string
}

// Figure is a request or a limit of a container.
type Figure struct {
	*Workload
	Sized     *kube.Template
	Container *kube.Container
	Section   kube.Section
	Resource  corev1.ResourceName
}

// Path returns the figure's path in its object.
func (f Figure) Path() []string {
	return append(f.Sized.ResourcesPath(f.Container), string(f.Section), string(f.Resource))
}

// Field returns it as a field of its chart's render.
func (f Figure) Field() probe.Field { return probe.FieldOf(f.Origin.Rendered, f.Path()...) }

// Location is a place, and how to write it. Figures that are written in one place share one Location.
type Location struct {
	// Obstacle says why it cannot be written.
	Obstacle decide.Reason
	// IsForeign is true if the obstacle is no value of the team's, so that a layer above may override it.
	IsForeign bool
	// Address has no file if there is an obstacle.
	change.Address
	// ValueLine is where the value stands, or would.
	ValueLine int
	// IsNew is true if it has no value yet.
	IsNew bool
	// ValuesPath is set for one of a chart's values.
	ValuesPath probe.Path
	// Block has the chart's defaults that must be written along with it, since the user's first value ends them.
	Block []probe.Setting
	// Override is set if it lies in a patch that is yet to be added.
	Override *Override
	// readers is set for what Own returns.
	readers map[reader]bool
}

// ReadThrough returns its file or, for a patch that is yet to be added, the one that will list that.
func (l *Location) ReadThrough() string {
	if l.Override != nil {
		return l.Override.List.File
	}
	return l.File
}

// Settings returns the edits that give the location a value: those of its Block, and its own.
func (l *Location) Settings(value string) (block []change.Setting, own change.Setting) {
	// A path ends in a section and a resource, such as requests.cpu. The block starts above those.
	top := l.Address
	top.Path = top.Path[:max(0, len(top.Path)-2)]
	for _, s := range l.Block {
		block = append(block,
			change.Setting{Address: top.Below(s.Path[len(s.Path)-2:]...), Value: yaml.String(s.Value)})
	}
	own = change.Setting{Address: l.Address, Value: yaml.String(value)}
	// A size has a unit, and a scaler's target none.
	if strings.Trim(value, "0123456789") == "" {
		own.Value = yaml.Number(value)
	}
	return block, own
}

// FixByHand is the usual fix where a location has an obstacle. Whom else that place reaches is then unknown.
const FixByHand = "set it by hand for this workload alone, or use --patch"

func blocked(cause, fix string) *Location {
	return &Location{Obstacle: decide.Reason{Code: decide.Unwritable, Detail: cause, Fix: fix}}
}

func foreign(cause, fix string) *Location {
	found := blocked(cause, fix)
	found.IsForeign = true
	return found
}

// Overridden is the obstacle for a value that something sets after the place where it is written.
func Overridden(w *Workload) decide.Reason {
	if w.Release != nil {
		return decide.Reason{
			Code: decide.Overridden, Fix: "change it there for this workload alone, or " + fixAfterChart(w),
			Detail: "a post-renderer, a patch or a later layer of values overrides it",
		}
	}
	return decide.Reason{Code: decide.Overridden, Detail: "an inline patch, a JSON patch or a transformer sets it",
		Fix: "change it there, for this workload alone"}
}

// Locator finds locations.
type Locator struct {
	// Probes has the releases that were probed. It must have that of each figure in place.
	Probes map[*source.Release]*probe.Result

	workloads []*Workload
	// readOnly names a file that must not be edited, or returns "".
	readOnly    func(file string) string
	files       *change.Files
	known       map[string]*Location
	layers      map[*source.Release][]layer
	definitions definitions
	// readers has who reads each layer and each list of patches, by the key of its address.
	readers map[string]map[reader]bool
	// takesPatches has, by the same key, whether a list can get another.
	takesPatches map[string]bool
	several      map[*kube.Object]bool
}

// New returns a Locator for the workloads of a checkout.
func New(workloads []*Workload, files *change.Files, readOnly func(file string) string) *Locator {
	return &Locator{
		Probes:    map[*source.Release]*probe.Result{},
		workloads: workloads, readOnly: readOnly, files: files,
		known: map[string]*Location{}, layers: map[*source.Release][]layer{}, takesPatches: map[string]bool{},
		definitions: definitions{map[string]map[int]*yaml.Node{}, map[string]layer{}},
	}
}

// InPlace returns where a figure is written in the sources.
func (l *Locator) InPlace(f Figure) *Location {
	var found *Location
	switch amounts := f.Container.In(f.Section); {
	case amounts.IsPlaceholder(f.Resource):
		return blocked("it is a placeholder here, and no quantity", "change it where that gets its value")
	case f.Release != nil && !isPatchedAfterChart(f):
		found = l.inValues(f)
	default:
		found = l.inManifest(f)
	}
	return l.check(found)
}

// check fills in what the file has at a location, or the obstacle.
func (l *Locator) check(at *Location) *Location {
	if at.Obstacle.IsSet() || at.ValueLine > 0 {
		return at
	}
	if name := l.readOnly(at.File); name != "" {
		fix := "change it where that comes from, if this workload alone uses it; or use --patch"
		at.Obstacle, at.IsForeign = blocked("it is set in "+name, fix).Obstacle, true
		return at
	}
	slot, err := l.files.Find(at.Address)
	if err != nil {
		at.Obstacle = blocked(err.Error(), FixByHand).Obstacle
	} else if _, err := quantity.Parse(slot.Value()); err != nil && slot.Value() != "" {
		at.Obstacle = blocked(fmt.Sprintf("%s:%d has a placeholder for it", at.File, slot.Line()), FixByHand).Obstacle
	} else {
		at.ValueLine, at.IsNew = slot.Line(), slot.Value() == ""
	}
	return at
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
	return l.intern(found, l.keyOf(found.Address))
}

func (l *Locator) keyOf(at change.Address) string {
	return fmt.Sprintf("%s %d %v %q", l.files.Canonical(at.File), at.Line, at.Object, at.Path)
}
