package fn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
)

// A renderer holds one render's state: the input's graph, and what is decided for each of its workloads.
type renderer struct {
	Options
	config     *profiles.Config
	kinds      kube.CustomKinds
	graph      *kube.Graph
	input      *checks.Input
	namespaces map[string]*kube.Object
	// misspeltNamespaces marks the Namespaces with no opt-in but an unknown annotation, which may be a misspelt one.
	misspeltNamespaces map[string]bool

	workloads []*workload
	byNode    map[*kube.Workload]*workload
	findings  finding.List
}

// A workload is what the checks see of one, and what only rendering needs.
type workload struct {
	checks.Workload
	// target is its entry in the config's targets, if any.
	target *profiles.Target

	reason   string
	findings finding.List
	settings []Setting
}

func newRenderer(objects []*kube.Object, config *profiles.Config, options Options) *renderer {
	r := &renderer{
		Options:            options,
		config:             config,
		kinds:              config.Kinds,
		namespaces:         map[string]*kube.Object{},
		misspeltNamespaces: map[string]bool{},
	}
	r.graph = kube.NewGraph(objects, r.kinds, options.Namespace)
	r.byNode = make(map[*kube.Workload]*workload, len(r.graph.Workloads))
	for _, node := range r.graph.Workloads {
		if node.KnownKind {
			r.addWorkload(node)
		}
	}
	for _, o := range objects {
		if o.GroupKind() == kube.NamespaceKind && !o.IsLocalConfig() {
			r.addNamespace(o)
		}
	}
	for i := range config.Targets {
		r.addTarget(&config.Targets[i])
	}
	r.input = checks.NewInput(config.Checks, r.graph.Link())
	for _, w := range r.workloads {
		w.reason = w.WhyIneligible(r.kinds)
		if n := len(w.Rollouts); n > 0 {
			w.reason = fmt.Sprintf("Rollout %s runs its pods", w.Rollouts[n-1].Name)
		}
		w.Eligible = w.reason == ""
		w.HandWritten = slices.DeleteFunc(slices.Clone(w.VPAs), (*kube.Object).IsManagedVPA)
	}
	return r
}

func (r *renderer) addWorkload(node *kube.Workload) *workload {
	w := &workload{Workload: checks.Workload{Workload: node}}
	r.workloads = append(r.workloads, w)
	r.byNode[node] = w
	return w
}

// addTarget gives a target its workload. It gets a stand-in if that is not in the input,
// or if an earlier target has taken it.
func (r *renderer) addTarget(target *profiles.Target) {
	ref := Ref{APIVersion: target.APIVersion, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name}
	node := r.graph.Find(&kube.Object{Ref: ref}, ref)
	w := r.byNode[node]
	switch {
	case node == nil, w != nil && w.target != nil:
		w = r.addWorkload(r.graph.AddStandIn(ref, finding.Position{File: target.File, Line: target.Line}))
	case w == nil:
		w = r.addWorkload(node)
	}
	w.target = target
}

// addNamespace keeps the Namespaces that opt in.
// Several files often declare the same one, and their order must not matter.
func (r *renderer) addNamespace(o *kube.Object) {
	unknown := unknownAnnotations(o, r.config.ProfileAnnotation)
	r.findings = append(r.findings, unknown...)
	key, profile := o.OptIn(r.config.ProfileAnnotation)
	if profile == "" {
		if len(unknown) > 0 {
			r.misspeltNamespaces[o.Name] = true
		}
		return
	}
	earlier := r.namespaces[o.Name]
	if earlier == nil {
		r.namespaces[o.Name] = o
		return
	}
	if earlierKey, earlierProfile := earlier.OptIn(r.config.ProfileAnnotation); earlierProfile != profile {
		where := cmp.Or(earlier.AnnotationPosition(earlierKey).String(), "another copy")
		problem := o.Errorf(o.AnnotationPosition(key),
			"it names profile %.100q here and %.100q in %s", profile, earlierProfile, where)
		r.findings = append(r.findings, problem.WithFix("keep one of the two"))
	}
}

// configView returns what rules and name templates see of a workload.
func (r *renderer) configView(w *kube.Object) profiles.Workload {
	return profiles.Workload{Kind: w.Kind, Namespace: r.graph.Namespace(w), Name: w.Name, Labels: w.Labels}
}
