// Package checks finds the VPAs that a cluster would accept but that would not do what their owner means.
package checks

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Check is one question asked of a rendered tree. Its texts make up docs/checks.md.
type Check struct {
	Name    string
	Default finding.Severity
	// When it reports, Why that matters, and how to Fix it.
	When, Why, Fix string
	// Run is nil for a check that only the loader has the facts for.
	Run func(*Pass)
}

// All lists the checks.
var All = []Check{
	// Whether a VPA exists, once.
	invalidVPA, DuplicateVPA, nameCollision, misplacedAnnotation,
	// Which pods it selects.
	DanglingTarget, misreadTarget, unscalableTarget, ownedTarget, unlabelledPods, selectorOverlap, changingSelector,
	// What it makes of them.
	hpaConflict, qosChange, cappedByLimit, fixedHeap, limitRange, resourceQuota, podResources, unknownContainer, missingRequest,
	// How it replaces them.
	singleReplica, evictionBlocked, UnbudgetedEviction, jobEviction,
	// What a run could not see.
	UnseenWorkloads, VersionRange, ClusterValue, SeveralClusters,
}

// Names returns the checks' names.
func Names() []string {
	names := make([]string, len(All))
	for i, check := range All {
		names[i] = check.Name
	}
	return names
}

// Off is the level of a check that reports nothing.
const Off finding.Severity = "off"

// Settings is what the checks read of a config.
type Settings struct {
	// Levels has those that differ from a check's default.
	Levels                                   map[string]finding.Severity
	ProfileAnnotation                        string
	IgnoresHPAConflicts, RefusesHPAConflicts bool
	// RuleMayOptIn is asked about a namespace, or about any if that is empty.
	RuleMayOptIn func(namespace string) bool
	// Serves and Validate answer for the cluster's release of VPA.
	Serves   func(apiVersion string) bool
	Validate func(*vpav1.VerticalPodAutoscalerSpec) []policy.Fault
}

// Tree is an input and what was rendered from it.
type Tree struct {
	Settings
	Graph *kube.Graph
	// Workloads has every workload, opted in or not; Rendered has those that got a VPA.
	Workloads, Rendered []*Workload
	// Kept has the input's VPAs that stay in the output.
	Kept []*kube.Object

	// vpas has the rendered and the hand-written ones, and working those of them that VPA will find pods for.
	vpas, working []*vpa
	ranges        map[string][]*kube.Object
}

// Workload is a workload, its neighbours, and what rendering decided for it.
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
	level    finding.Severity
	findings *finding.List
}

// Run runs every check that is not turned off.
func Run(tree *Tree) (findings finding.List) {
	tree.collectVPAs()
	for _, check := range All {
		if level := cmp.Or(tree.Levels[check.Name], check.Default); level != Off && check.Run != nil {
			check.Run(&Pass{tree, check, level, &findings})
		}
	}
	return findings
}

// Finding returns one of the check's findings, for code that is no Pass. Settings.Apply gives it its level.
func (c Check) Finding(at finding.Position, fix, format string, args ...any) finding.Finding {
	return finding.Finding{Severity: c.Default, Check: c.Name, Position: at, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// Apply gives findings the levels of their checks, and drops those that are off.
func (s Settings) Apply(findings finding.List) (kept finding.List) {
	for _, f := range findings {
		f.Severity = cmp.Or(s.Levels[f.Check], f.Severity)
		if f.Severity != Off {
			kept = append(kept, f)
		}
	}
	return kept
}

// reported is a finding that is already recorded, and so no error to handle.
type reported finding.Finding

// because names the other object that has a part in the finding.
func (r *reported) because(cause *kube.Object) *reported {
	r.Cause = cause.Position
	return r
}

// report records a finding about an object, and returns it for the caller to adjust at once.
func (p *Pass) report(about *kube.Object, fix, format string, args ...any) *reported {
	if IsIgnored(about, p.check.Name) || p.isIgnoredByLender(about) {
		return &reported{}
	}
	*p.findings = append(*p.findings, finding.Finding{
		Severity: p.level, Check: p.check.Name, Object: about.Ref, Position: about.Position,
		Message: fmt.Sprintf(format, args...), Fix: fix,
	})
	return (*reported)(&(*p.findings)[len(*p.findings)-1])
}

// byNamespace groups the input's objects that keep selects. One that many files repeat counts once.
func (t *Tree) byNamespace(keep func(*kube.Object) bool) map[string][]*kube.Object {
	kept := slices.DeleteFunc(slices.Clone(t.Graph.Objects), func(o *kube.Object) bool { return !keep(o) || o.IsLocalConfig() })
	groups := map[string][]*kube.Object{}
	for _, o := range kube.Unique(kept, "") {
		groups[t.Graph.Namespace(o)] = append(groups[t.Graph.Namespace(o)], o)
	}
	return groups
}
