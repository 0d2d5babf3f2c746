// Package readiness judges which live workloads can take a profile, by the checks and by the evidence.
package readiness

import (
	"cmp"
	"maps"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/profiles"
)

// Result has the verdicts of all workloads for one profile. It is a part of the report's JSON format.
type Result struct {
	Profile  string    `json:"readyFor"`
	Verdicts []Verdict `json:"readiness"`
	// Rules promotes the ready workloads that a rule opts in. It is YAML, to go first under the config's rules.
	Rules string `json:"rules,omitempty"`
}

// Verdict says whether one workload is ready.
type Verdict struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	// Cluster is empty if there is only one.
	Cluster string   `json:"cluster,omitempty"`
	Ready   bool     `json:"ready"`
	Reasons []string `json:"reasons"`
	// Effect is what would happen to its pods at once. It is empty if that is unknown.
	Effect string `json:"effect,omitempty"`
	// ByRange is true if its history is unknown, so that it was judged by the range of its recommendation.
	ByRange bool `json:"judgedByRange,omitempty"`
	// Promotion is the edit in Git that gives it the profile. It is set only if it is ready in every cluster.
	Promotion string `json:"promotion,omitempty"`
	// Rule is its part of the Result's Rules, if it has one.
	Rule string `json:"-"`

	// vpa is the workload's live VPA, or nil.
	vpa *live.VPA
}

// Ref returns a reference to the workload.
func (v Verdict) Ref() finding.Ref {
	return finding.Ref{Kind: v.Kind, Namespace: v.Namespace, Name: v.Workload}
}

// Judge returns a verdict for each workload, the ready ones first. The profile must be in the config.
func Judge(states []*live.State, config *profiles.Config, profile string) *Result {
	r := &Result{Profile: profile, Verdicts: []Verdict{}}
	for _, state := range states {
		for _, verdict := range judgeCluster(state, config, profile) {
			if len(states) > 1 {
				verdict.Cluster = state.Cluster
			}
			r.Verdicts = append(r.Verdicts, verdict)
		}
	}
	slices.SortStableFunc(r.Verdicts, compareVerdicts)
	r.addPromotions(config)
	return r
}

func compareVerdicts(a, b Verdict) int {
	switch {
	case a.Ready == b.Ready:
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload))
	case a.Ready:
		return -1
	}
	return 1
}

func judgeCluster(state *live.State, config *profiles.Config, profile string) (verdicts []Verdict) {
	result := fn.Render(withProfile(state, config, profile), config, fn.Options{})
	findings := findingsByWorkload(result, state)
	// unjudged has the first VPA of each workload that has no verdict yet.
	unjudged := map[kube.Key]*live.VPA{}
	for _, v := range slices.Backward(state.VPAs) {
		unjudged[v.TargetKey()] = v
	}
	judge := func(ref finding.Ref, rendered *vpav1.VerticalPodAutoscaler, reasons ...string) {
		key := kube.KeyOf(ref.Namespace, ref)
		v := Verdict{Namespace: ref.Namespace, Kind: ref.Kind, Workload: ref.Name, vpa: unjudged[key]}
		v.Reasons = append([]string{}, slices.Concat(reasons, findings[key])...) // never null in JSON
		if state.ScalersUnread != nil {
			v.addReason("an HPA may scale it; grant the right to list horizontalpodautoscalers")
		}
		v.checkEvidence(rendered, config.Rightsize.MinHistory)
		v.Ready = len(v.Reasons) == 0
		verdicts = append(verdicts, v)
		delete(unjudged, key)
	}
	for _, d := range result.Decisions {
		switch {
		case d.Index < 0: // an entry under targets in the config, with no live object
		case d.VPA != nil || d.Failed:
			judge(d.Workload, d.VPA)
		case unjudged[kube.KeyOf(d.Workload.Namespace, d.Workload)] != nil:
			judge(d.Workload, nil, "it would get no VPA: "+d.Reason)
		}
	}
	for _, v := range state.VPAs {
		switch {
		case unjudged[v.TargetKey()] != v || v.Target.Name == "":
		case v.Workload == nil: // its VPA's problem says whether it is missing or was not read
			judge(v.Target, nil)
		default:
			judge(v.Target, nil, "the checks cannot see it: its kind is not under kinds in the config")
		}
	}
	return verdicts
}

// withProfile returns a cluster's objects as if each workload were annotated with the profile.
// A workload that has opted out stays opted out.
func withProfile(state *live.State, config *profiles.Config, profile string) (objects []*kube.Object) {
	kinds := config.Kinds
	hasVPA := map[kube.Key]bool{}
	for _, v := range state.VPAs {
		hasVPA[v.TargetKey()] = true
	}
	for _, o := range state.Graph.Objects {
		if o.IsManagedVPA() || o.GroupKind() == kube.NamespaceKind {
			continue
		}
		_, chosen := o.OptIn(config.ProfileAnnotation)
		isWorkload := o.Pods != nil && kinds.IsWorkload(o.GroupKind())
		// An owned workload is usually sized through its owner. But an operator's may have a VPA of its own.
		if isWorkload && (o.Controller == nil || hasVPA[o.Key("")]) && chosen != keys.ProfileNone {
			annotated := *o
			annotated.Annotations = maps.Clone(o.Annotations)
			annotated.AddMetadata(nil, map[string]string{config.ProfileAnnotation: profile})
			o = &annotated
		}
		objects = append(objects, o)
	}
	return objects
}

// findingsByWorkload returns the text of each finding that no fit has mended. One about a hand-written VPA is filed
// under that VPA's target.
func findingsByWorkload(result fn.Result, state *live.State) map[kube.Key][]string {
	targets := map[kube.Key]kube.Key{}
	for _, o := range state.Graph.Objects {
		if o.VPA != nil {
			targets[o.Key("")] = kube.KeyOf(o.Namespace, o.VPA.Target)
		}
	}
	texts := map[kube.Key][]string{}
	for _, f := range result.Findings {
		if f.IsMended {
			continue
		}
		key := kube.KeyOf(f.Object.Namespace, f.Object)
		key = cmp.Or(targets[key], key)
		text := f.Text()
		if f.Check != "" {
			text += " [" + f.Check + "]"
		}
		texts[key] = append(texts[key], text)
	}
	return texts
}
