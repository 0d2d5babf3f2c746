package checks

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
)

// Input is what the checks look at: the objects of a render, and the VPAs that it made.
type Input struct {
	Settings
	Graph *kube.Graph
	// Workloads has every workload, opted in or not; Rendered has those that got a VPA.
	Workloads, Rendered []*Workload
	// Kept has the input's VPAs that stay in the output.
	Kept []*kube.Object

	// vpas has the rendered and the hand-written VPAs.
	vpas []*vpa
	// withPods has those of them whose pods VPA will find. Each has a spec and a workload.
	withPods []*vpa
	// limitRanges is by namespace.
	limitRanges map[string][]*kube.Object
	budgets     func() budgets
}

// NewInput returns one with no workloads yet. It can already say what a spec would do to one.
func NewInput(settings Settings, graph *kube.Graph) *Input {
	in := &Input{Settings: settings, Graph: graph}
	in.limitRanges = in.byNamespace(func(o *kube.Object) bool { return o.LimitRange != nil })
	in.budgets = sync.OnceValue(in.findBudgets)
	return in
}

// Workload is a workload, the objects that refer to it, and what rendering decided for it.
type Workload struct {
	*kube.Workload
	// HandWritten has the unmanaged VPAs that target the workload.
	HandWritten []*kube.Object
	// Eligible is false for hooks and the like, which never get a VPA.
	Eligible bool
	// Choice is the profile that the opt-in names, "none", or empty.
	Choice string
	// ChosenByAnnotation is true when Choice comes from the workload itself.
	ChosenByAnnotation bool

	// Rendered is nil if the workload gets no VPA.
	Rendered *vpav1.VerticalPodAutoscaler
	// Conflicts has the metrics on resources that the profile would have changed.
	Conflicts []Conflict
	// BoundContainers has the containers that the workload's annotations set bounds for.
	BoundContainers []string
	MissingRequests []MissingRequest
	Fits            []Fit
}

// Conflict is a scaler's metric on a resource that the VPA would change.
type Conflict struct {
	Scaler *kube.Object
	kube.Metric
}

// MissingRequest is a request that a percentage bound needs and a container lacks.
type MissingRequest struct {
	Container string
	Resource  corev1.ResourceName
}

// byNamespace groups the input's objects that keep selects. One that many files repeat counts once.
func (in *Input) byNamespace(keep func(*kube.Object) bool) map[string][]*kube.Object {
	kept := slices.DeleteFunc(slices.Clone(in.Graph.Objects), func(o *kube.Object) bool {
		return !keep(o) || o.IsLocalConfig()
	})
	groups := map[string][]*kube.Object{}
	for _, o := range kube.Unique(kept, "") {
		namespace := in.Graph.Namespace(o)
		groups[namespace] = append(groups[namespace], o)
	}
	return groups
}
