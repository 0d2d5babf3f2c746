// Package decide turns evidence and a policy into new requests and limits. It reads and writes no file:
// a Place stands for wherever a figure is written, and values that share a Place move together.
// Amounts are in live.Units.
package decide

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/report/internal/live"
)

// DefaultThreshold is the default of vpactl rightsize --threshold.
const DefaultThreshold = 10

// Options are the same for all workloads.
type Options struct {
	// Threshold is the smallest change worth making, in percent of the request.
	Threshold          float64
	AllowLowConfidence bool
	// Only is the resource to size, or empty for both.
	Only corev1.ResourceName
}

// Workload is a workload that the sources build.
type Workload struct {
	// Name is what a message about another workload calls it.
	Name     string
	Template *kube.Template
	Policy   profiles.RightsizePolicy
	Scalers  []*kube.Object
	Ranges   admission.Ranges
	// Observations has one for each cluster that runs it. With none, Unseen says why.
	Observations []Observation
	Unseen       string
	// Frozen says why nothing of it may change.
	Frozen string
	// Indirect is true if the user did not name it. It then only counts for the values that it shares.
	Indirect bool

	Values []*Value

	guaranteed bool
}

// Observation is a workload in a cluster.
type Observation struct {
	// Cluster is empty if there is only one.
	Cluster string
	// VPA and Live are nil if the cluster has none, or if that is unknown.
	VPA  *live.VPA
	Live *live.Workload
}

// Size is a request and a limit. Zero stands for none.
type Size struct{ Request, Limit int64 }

// Value is one resource of one container.
type Value struct {
	Workload  *Workload
	Container *kube.Container
	Resource  corev1.ResourceName
	// Request and Limit are where the two are written, or would be.
	Request, Limit *Place
	// Heap is the container's fixed heap, if any.
	Heap kube.Heap
	// From is what the pod gets today, with all that the API server and a LimitRange fill in.
	From Size

	// Settle sets the fields below.

	// Why says how a change came about, or why there is none.
	Why string
	// Doubt says what hides the history behind a cut.
	Doubt string
	// Wanted is the size that it would get if its places had no obstacle.
	Wanted Size

	need        need
	wantedLimit int64
}

// Place is where a request or a limit is written.
type Place struct {
	// Key is its path in a chart's values, if that is where it is.
	Key string
	// EndsDefaults is true if any value beside it turns off a chart's preset.
	EndsDefaults bool
	// Obstacle, if set, keeps it from being written.
	Obstacle *Obstacle
	// Others says who else may use it, with no evidence in view. It is then never lowered.
	Others string
	// MayBeLimited is true if one of those may have a limit of its own, so that it is not raised either.
	MayBeLimited bool
	// To is set by Settle, and is zero for no change.
	To int64

	// refusal is set once Settle has found that any change here does harm.
	refusal string
	// ceiling is set once Settle has found that a larger amount does harm.
	ceiling bound
}

// Obstacle says why a place cannot be written, and what to do instead.
type Obstacle struct {
	Cause, Fix string
	// Harmful is true if making the same edit by hand would be no better.
	Harmful bool
}

// Prepare gives a workload its values, each with places of its own.
func (w *Workload) Prepare() {
	w.guaranteed = w.isGuaranteed(w.Template)
	pod := admission.NewPod(w.Template, w.Ranges)
	sized := slices.Concat(pod.Containers, pod.InitContainers)
	for i, c := range w.Template.AllContainers() {
		for _, name := range kube.Resources {
			size := sized[i].Size(name)
			w.Values = append(w.Values, &Value{
				Workload:  w,
				Container: c,
				Resource:  name,
				Request:   &Place{},
				Limit:     &Place{},
				From:      Size{ceilUnits(name, size.Request), ceilUnits(name, size.Limit)},
			})
		}
	}
}

// Place returns where a section of the value is written.
func (v *Value) Place(section kube.Section) **Place {
	if section == kube.Requests {
		return &v.Request
	}
	return &v.Limit
}

// IsRegular is false for an init container, which VPA does not size.
func (v *Value) IsRegular() bool {
	return v.Workload.Template.Container(v.Container.Name) == v.Container
}

// To returns the size after the changes.
func (v *Value) To() Size {
	to := Size{cmp.Or(v.Request.To, v.From.Request), cmp.Or(v.Limit.To, v.From.Limit)}
	if v.Request.To == 0 && v.followsLimit() {
		to.Request = to.Limit
	}
	return to
}

// Changes reports whether the request or the limit moves.
func (v *Value) Changes() bool { return v.To() != v.From }

// followsLimit is true where only a limit is written: Kubernetes then requests that.
func (v *Value) followsLimit() bool {
	return v.Container.Requests.Text(v.Resource) == "" && v.Container.Limits.Text(v.Resource) != ""
}

// isTied is true if the request must stay equal to the limit.
func (v *Value) isTied() bool { return v.Workload.guaranteed || v.Request == v.Limit }

// requestPlace returns the place that decides the request.
func (v *Value) requestPlace() *Place {
	if v.isTied() && v.followsLimit() {
		return v.Limit
	}
	return v.Request
}

func (v *Value) policy() profiles.ResourcePolicy {
	if v.Resource == corev1.ResourceCPU {
		return v.Workload.Policy.CPU
	}
	return v.Workload.Policy.Memory
}

func (v *Value) text(amount int64) string { return live.Text(v.Resource, amount) }

// name returns what a message about another value calls this one.
func (v *Value) name(about *Value) string {
	if v.Workload == about.Workload {
		return "container " + v.Container.Name
	}
	return v.Workload.Name
}

// Resized returns a copy of the template with the changes.
func (w *Workload) Resized() *kube.Template {
	after := *w.Template
	after.Containers = slices.Clone(after.Containers)
	after.InitContainers = slices.Clone(after.InitContainers)
	containers := after.AllContainers()
	for i, v := range w.Values {
		for _, section := range kube.Sections {
			if to := (*v.Place(section)).To; to > 0 {
				containers[i/len(kube.Resources)].In(section).Set(v.Resource, v.text(to))
			}
		}
	}
	return &after
}

const mebibyte = 1 << 20

// ceilUnits converts an amount to live.Units, rounding up.
func ceilUnits(name corev1.ResourceName, amount admission.Amount) int64 {
	if name == corev1.ResourceCPU {
		return int64(amount)
	}
	return int64(amount.ScaleUp(1, mebibyte))
}

// floorUnits converts an amount to live.Units, rounding down.
func floorUnits(name corev1.ResourceName, amount admission.Amount) int64 {
	return ceilUnits(name, amount.RoundDown(name))
}
