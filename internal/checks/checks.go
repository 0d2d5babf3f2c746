// Package checks finds the VPAs that a cluster would accept but that would not do what their owner means.
package checks

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/profiles"
)

// Check is one question asked of a rendered tree. Its texts make up docs/checks.md.
type Check struct {
	Name    string
	Default profiles.Level
	// When it reports, Why that matters, and how to Fix it.
	When, Why, Fix string
	Run            func(*Pass)
}

// All lists the checks. A new one also needs its name in package profiles.
var All = []Check{
	hpaConflict, duplicateVPA, nameCollision, danglingTarget, singleReplica, evictionBlocked,
	unknownContainer, limitRange, missingRequest, podResources, misplacedAnnotation,
}

// Tree is an input and what was rendered from it.
type Tree struct {
	Config  *profiles.Config
	Objects []*kube.Object
	Index   *kube.Index
	// Workloads has every workload, opted in or not; Rendered has those that got a VPA.
	Workloads, Rendered []*Workload
	// Kept has the input's VPAs that stay in the output.
	Kept []*kube.Object
}

// Workload is a workload, its neighbours, and what rendering decided for it.
type Workload struct {
	*kube.Object
	// Template is nil when it is unknown, as for a config's target.
	Template *kube.Template
	Scalers  []*kube.Object
	// HandWritten has the unmanaged VPAs that target the workload.
	HandWritten []*kube.Object
	// Eligible is false for hooks and the like, which never get a VPA.
	Eligible bool
	// Choice is the profile that the opt-in names, "none", or empty.
	Choice string
	// ChosenByAnnotation is true when Choice comes from the workload itself.
	ChosenByAnnotation bool

	Rendered *vpav1.VerticalPodAutoscaler
	// Conflicts has the metrics on resources that the profile would have changed.
	Conflicts []Conflict
	// BoundContainers has the containers that the workload's annotations set bounds for.
	BoundContainers []string
	MissingRequests []MissingRequest
}

// Conflict is a scaler's metric on a resource that the VPA would change.
type Conflict struct {
	Scaler *kube.Object
	kube.Metric
}

// MissingRequest is a percentage bound that was left out.
type MissingRequest struct {
	Container string
	Resource  corev1.ResourceName
}

// Pass is one check's run over a tree.
type Pass struct {
	*Tree
	check    Check
	level    profiles.Level
	findings *finding.List
}

// Run runs every check that is not turned off.
func Run(tree *Tree) (findings finding.List) {
	for _, check := range All {
		if level := cmp.Or(tree.Config.Checks[check.Name], check.Default); level != profiles.LevelOff {
			check.Run(&Pass{tree, check, level, &findings})
		}
	}
	return findings
}

// reported is a finding that is already recorded, and so no error to handle.
type reported finding.Finding

// report records a finding about an object, and returns it for the caller to adjust at once.
func (p *Pass) report(about *kube.Object, fix, format string, args ...any) *reported {
	*p.findings = append(*p.findings, finding.Finding{
		Severity: finding.Severity(p.level), Check: p.check.Name, Object: about.Ref, Position: about.Position,
		Message: fmt.Sprintf(format, args...), Fix: fix,
	})
	return (*reported)(&(*p.findings)[len(*p.findings)-1])
}

// byNamespace groups the input's objects that keep selects.
func (p *Pass) byNamespace(keep func(*kube.Object) bool) map[string][]*kube.Object {
	groups := map[string][]*kube.Object{}
	for _, o := range p.Objects {
		if keep(o) && !o.IsLocalConfig() {
			groups[p.Index.Namespace(o)] = append(groups[p.Index.Namespace(o)], o)
		}
	}
	return groups
}

func (w *Workload) mode() vpav1.UpdateMode { return *w.Rendered.Spec.UpdatePolicy.UpdateMode }

func (w *Workload) evicts() bool {
	return w.mode() == vpav1.UpdateModeRecreate || w.mode() == vpav1.UpdateModeInPlaceOrRecreate
}

func (w *Workload) policies() []vpav1.ContainerResourcePolicy {
	if w.Rendered.Spec.ResourcePolicy == nil {
		return nil
	}
	return w.Rendered.Spec.ResourcePolicy.ContainerPolicies
}

// replicas returns the fewest pods that the workload runs, or zero if that is unknown or varies from none.
func (w *Workload) replicas() int {
	switch kind, builtin := kube.BuiltinKind(w.GroupKind()); {
	case builtin && !kind.Replicated:
		return 0
	case len(w.Scalers) > 0:
		return w.Scalers[0].Scaler.MinReplicas
	case w.Workload.Replicas != nil:
		return *w.Workload.Replicas
	case builtin && w.Template != nil:
		return 1
	}
	return 0
}
