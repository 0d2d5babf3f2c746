// Package readiness judges which live workloads can take a profile: by what the checks say of it, and by the evidence.
package readiness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/object"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/profiles"
	"github.com/vpagen/vpagen/report/internal/live"
)

// Survey is the judgement of all workloads for one profile. It is a part of the report's JSON format.
type Survey struct {
	Profile  string    `json:"readyFor"`
	Verdicts []Verdict `json:"readiness"`
	// Rules promotes the ready workloads that a rule opts in. It is YAML, to go first under the config's rules.
	Rules string `json:"rules,omitempty"`
}

// Verdict is that of one workload.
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
	// ByRange is true if its history is unknown, so that the range of its recommendation stood in.
	ByRange bool `json:"judgedByRange,omitempty"`
	// Promotion is the edit in Git that gives it the profile. It is set only if it is ready in every cluster.
	Promotion string `json:"promotion,omitempty"`

	vpa *live.VPA
}

// Ref returns the workload's.
func (v Verdict) Ref() finding.Ref {
	return finding.Ref{Kind: v.Kind, Namespace: v.Namespace, Name: v.Workload}
}

// Judge takes a profile that the config has. The ready workloads come first.
func Judge(states []*live.State, config *profiles.Config, profile string) *Survey {
	s := &Survey{Profile: profile, Verdicts: []Verdict{}}
	for _, state := range states {
		for _, verdict := range judgeCluster(state, config, profile) {
			if len(states) > 1 {
				verdict.Cluster = state.Cluster
			}
			s.Verdicts = append(s.Verdicts, verdict)
		}
	}
	slices.SortStableFunc(s.Verdicts, func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(min(len(a.Reasons), 1), min(len(b.Reasons), 1)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload))
	})
	s.promote(config)
	return s
}

func judgeCluster(state *live.State, config *profiles.Config, profile string) (verdicts []Verdict) {
	objects := promoted(state, config, profile)
	result := fn.Render(object.Seal(objects), config, fn.Options{})
	findings, vpas := reasonsIn(result, state), map[kube.Key]*live.VPA{}
	for _, v := range slices.Backward(state.VPAs) {
		vpas[v.TargetKey()] = v
	}
	add := func(ref finding.Ref, rendered *vpav1.VerticalPodAutoscaler, reasons ...string) {
		key := kube.KeyOf(ref.Namespace, ref)
		v := Verdict{Namespace: ref.Namespace, Kind: ref.Kind, Workload: ref.Name, Reasons: append([]string{}, reasons...), vpa: vpas[key]}
		v.Reasons = append(v.Reasons, findings[key]...)
		v.weigh(rendered, config.Rightsize.MinHistory)
		v.Ready = len(v.Reasons) == 0
		verdicts = append(verdicts, v)
		delete(vpas, key)
	}
	for _, d := range result.Decisions {
		if d.Index >= 0 && (d.VPA != nil || d.Failed) {
			add(d.Workload, d.VPA)
		} else if key := kube.KeyOf(d.Workload.Namespace, d.Workload); d.Index >= 0 && vpas[key] != nil {
			add(d.Workload, nil, "it would get no VPA: "+d.Reason)
		}
	}
	for _, v := range state.VPAs {
		if vpas[v.TargetKey()] == v && v.Target.Name != "" {
			add(v.Target, nil, "the checks cannot see it: it was not read, or its kind is not under kinds in the config")
		}
	}
	return verdicts
}

// promoted returns a cluster's objects as if each workload asked for the profile. One that says none keeps to that.
func promoted(state *live.State, config *profiles.Config, profile string) (objects []*kube.Object) {
	kinds := settings.Kinds(config)
	for _, o := range state.Graph.Objects {
		if o.IsManagedVPA() || o.GroupKind() == kube.NamespaceKind {
			continue
		}
		if _, chosen := o.OptIn(config.ProfileAnnotation); o.Pods != nil && kinds.IsWorkload(o.GroupKind()) && o.Controller == nil && chosen != keys.ProfileNone {
			annotated := *o
			annotated.Annotations = maps.Clone(o.Annotations)
			annotated.AddMetadata(nil, map[string]string{config.ProfileAnnotation: profile})
			o = &annotated
		}
		objects = append(objects, o)
	}
	return objects
}

// reasonsIn returns the findings by workload. One about a hand-written VPA is about its target.
func reasonsIn(result fn.Result, state *live.State) map[kube.Key][]string {
	targets, reasons := map[kube.Key]kube.Key{}, map[kube.Key][]string{}
	for _, o := range state.Graph.Objects {
		if o.VPA != nil {
			targets[o.Key("")] = kube.KeyOf(o.Namespace, o.VPA.Target)
		}
	}
	for _, f := range result.Findings {
		key := kube.KeyOf(f.Object.Namespace, f.Object)
		key = cmp.Or(targets[key], key)
		reasons[key] = append(reasons[key], strings.TrimSuffix(f.Text()+" ["+f.Check+"]", " []"))
	}
	return reasons
}
