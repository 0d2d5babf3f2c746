// Package checks finds the VPAs that a cluster would accept but that would not do what their owner means.
package checks

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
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
	hpaConflict, qosChange, cappedByLimit, fixedHeap, limitRange, resourceQuota,
	podResources, unknownContainer, missingRequest,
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

// levelOff is the level of a check that reports nothing.
const levelOff finding.Severity = "off"

// Settings is what the checks read of a config.
type Settings struct {
	// Levels has the levels that the config sets, by the check's name.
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
	in.limitRanges = in.byNamespace(func(o *kube.Object) bool { return o.LimitRange != nil })
	findings := make([]finding.List, len(All))
	// Not parallel.Each: its shared counter orders the workers, which can hide a race from the detector.
	var running sync.WaitGroup
	for i, check := range All {
		p := &pass{in, check, cmp.Or(in.Levels[check.Name], check.Default), &findings[i]}
		switch {
		case p.level == levelOff || check.run == nil:
		case len(in.Workloads) < manyWorkloads:
			check.run(p)
		default:
			running.Go(func() { check.run(p) })
		}
	}
	running.Wait()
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
		if f.Severity != levelOff {
			kept = append(kept, f)
		}
	}
	return kept
}
