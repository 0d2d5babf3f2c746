// Package checks finds the VPAs that a cluster would accept but that would not do what their owner means.
package checks

import (
	"cmp"
	"fmt"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/parallel"
)

// Check is one test of a render. Its texts make up docs/reference/checks.md.
type Check struct {
	Name    string
	Default finding.Severity
	// When it reports, Why that matters, and how to Fix it.
	When, Why, Fix string
	// run is nil for a check that only the loader reports. It may run beside the others, so it only reads.
	run func(*pass)
}

// All lists the checks.
var All = []Check{
	// Whether the workload gets exactly one valid VPA.
	invalidVPA, DuplicateVPA, nameCollision, misplacedAnnotation,
	// Which pods the VPA selects.
	DanglingTarget, misreadTarget, unscalableTarget, ownedTarget, unlabelledPods, selectorOverlap, changingSelector,
	// What sizes it gives them.
	hpaConflict, QoSChange, limitFalls, cappedByLimit, FixedHeap, heapFromLimit, LimitRange, resourceQuota,
	PodResources, unknownContainer, missingRequest,
	// How it replaces them.
	singleReplica, onlyPod, evictionBlocked, UnbudgetedEviction, JobEviction,
	// What a run could not see.
	UnseenWorkloads, VersionRange, ClusterValue, SeveralClusters, suspendedDeployer,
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
	// Levels has the levels that the config sets, by the check's name. An empty one is the default.
	Levels map[string]finding.Severity

	ProfileAnnotation   string
	IgnoresHPAConflicts bool
	RefusesHPAConflicts bool
	// RuleMayOptIn reports whether a rule could opt in a workload of a namespace, or of any if that is empty.
	RuleMayOptIn func(namespace string) bool
	// Serves reports whether the cluster's release of VPA serves an apiVersion.
	Serves func(apiVersion string) bool
	// Validate returns what that release refuses in a spec.
	Validate func(*vpav1.VerticalPodAutoscalerSpec) []policy.Fault
}

// manyWorkloads is the number from which the checks run at the same time. Below it, that costs more than it saves.
const manyWorkloads = 200

// Run runs every check that is not turned off. The findings are in the order of All.
func Run(in *Input) finding.List {
	in.collectVPAs()
	findings := make([]finding.List, len(All))
	workers := len(All)
	if len(in.Workloads) < manyWorkloads {
		workers = 1
	}
	parallel.Each(len(All), workers, func(i int) {
		check := All[i]
		if level := cmp.Or(in.Levels[check.Name], check.Default); level != Off && check.run != nil {
			p := &pass{in, check, level, &findings[i]}
			p.reportFits()
			check.run(p)
		}
	})
	return slices.Concat(findings...)
}

// Finding returns one of the check's findings, for code outside this package. Settings.Apply gives it its level.
func (c Check) Finding(at finding.Position, fix, format string, args ...any) finding.Finding {
	return finding.Finding{
		Severity: c.Default,
		Check:    c.Name,
		Position: at,
		Message:  fmt.Sprintf(format, args...),
		Fix:      fix,
	}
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
