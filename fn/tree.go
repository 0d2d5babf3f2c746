package fn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/settings"
	"github.com/vpagen/vpagen/profiles"
)

// A tree is an input's graph, and what is decided for each of its workloads.
type tree struct {
	Options
	config     *profiles.Config
	kinds      kube.CustomKinds
	graph      *kube.Graph
	namespaces map[string]*kube.Object
	// unclear marks the Namespaces whose opt-in may be misspelt.
	unclear   map[string]bool
	workloads []*workload
	byNode    map[*kube.Workload]*workload
	findings  finding.List
}

type workload struct {
	checks.Workload
	target *profiles.Target

	reason   string
	findings finding.List
	settings []Setting
}

func newTree(objects []*kube.Object, config *profiles.Config, options Options) *tree {
	t := &tree{
		Options: options, config: config, kinds: settings.Kinds(config),
		namespaces: map[string]*kube.Object{}, unclear: map[string]bool{},
	}
	t.graph = kube.NewGraph(objects, t.kinds, options.Namespace)
	t.byNode = make(map[*kube.Workload]*workload, len(t.graph.Workloads))
	for _, node := range t.graph.Workloads {
		if node.KnownKind {
			t.add(node)
		}
	}
	for _, o := range objects {
		if o.GroupKind() == kube.NamespaceKind && !o.IsLocalConfig() {
			t.addNamespace(o)
		}
	}
	for i := range config.Targets {
		t.addTarget(&config.Targets[i])
	}
	t.graph.Link()
	for _, w := range t.workloads {
		w.reason = w.Ineligible(t.kinds)
		if n := len(w.Borrowers); n > 0 {
			w.reason = fmt.Sprintf("Rollout %s runs its pods", w.Borrowers[n-1].Name)
		}
		w.Eligible = w.reason == ""
		w.HandWritten = slices.DeleteFunc(slices.Clone(w.VPAs), (*kube.Object).IsManagedVPA)
	}
	return t
}

func (t *tree) add(node *kube.Workload) *workload {
	w := &workload{Workload: checks.Workload{Workload: node}}
	t.workloads, t.byNode[node] = append(t.workloads, w), w
	return w
}

// addTarget gives a target its workload, or a stand-in if that is not in the input.
func (t *tree) addTarget(target *profiles.Target) {
	ref := Ref{APIVersion: target.APIVersion, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name}
	node := t.graph.Find(&kube.Object{Ref: ref}, ref)
	w := t.byNode[node]
	switch {
	case node == nil, w != nil && w.target != nil:
		w = t.add(t.graph.AddStandIn(ref, finding.Position{File: target.File, Line: target.Line}))
	case w == nil:
		w = t.add(node)
	}
	w.target = target
}

// addNamespace keeps the Namespaces that opt in. Several files often declare the same one, and their order must not matter.
func (t *tree) addNamespace(o *kube.Object) {
	unknown := unknownAnnotations(o, t.config.ProfileAnnotation)
	t.findings = append(t.findings, unknown...)
	key, profile := o.OptIn(t.config.ProfileAnnotation)
	if profile == "" {
		t.unclear[o.Name] = t.unclear[o.Name] || len(unknown) > 0
		return
	}
	earlier := t.namespaces[o.Name]
	if earlier == nil {
		t.namespaces[o.Name] = o
	} else if earlierKey, other := earlier.OptIn(t.config.ProfileAnnotation); other != profile {
		t.findings = append(t.findings, o.Errorf(o.AnnotationPosition(key), "it names profile %.100q here and %.100q in %s",
			profile, other, cmp.Or(earlier.AnnotationPosition(earlierKey).String(), "another copy")).WithFix("keep one of the two"))
	}
}

// subject returns what rules and name templates see of a workload.
func (t *tree) subject(w *kube.Object) profiles.Workload {
	return profiles.Workload{Kind: w.Kind, Namespace: t.graph.Namespace(w), Name: w.Name, Labels: w.Labels}
}
