package fn

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/profiles"
)

// A tree is an input with its workloads picked out and linked to what refers to them.
type tree struct {
	Options
	config     *profiles.Config
	objects    []*kube.Object
	index      *kube.Index
	namespaces map[string]*kube.Object
	// unclear marks the Namespaces whose opt-in may be misspelt.
	unclear map[string]bool
	// templatePaths has the pod template's path for each workload kind.
	templatePaths map[schema.GroupKind]string
	workloads     []*workload
	byObject      map[*kube.Object]*workload
	findings      finding.List
}

type workload struct {
	checks.Workload
	index int
	// A Deployment lends its template to a Rollout, which then gets the VPA.
	lender, lentTo *workload
	target         *profiles.Target

	reason   string
	findings finding.List
	settings []Setting
}

func newTree(objects []*kube.Object, config *profiles.Config, options Options) *tree {
	t := &tree{
		Options: options, config: config, objects: objects, index: kube.NewIndex(objects, options.Namespace),
		namespaces: map[string]*kube.Object{}, unclear: map[string]bool{}, templatePaths: map[schema.GroupKind]string{},
		byObject: make(map[*kube.Object]*workload, len(objects)),
	}
	for _, kind := range kube.BuiltinKinds {
		t.templatePaths[kind.GroupKind()] = kind.PodTemplate
	}
	for _, kind := range config.Kinds {
		t.templatePaths[schema.GroupKind{Group: kind.Group, Kind: kind.Kind}] = kind.PodTemplate
	}
	for i, o := range objects {
		if t.isWorkload(o.GroupKind()) && o.Workload != nil {
			t.add(o, i)
		} else if o.GroupKind() == kube.NamespaceKind && !o.IsLocalConfig() {
			t.addNamespace(o)
		}
	}
	for i := range config.Targets {
		t.addTarget(&config.Targets[i])
	}
	for _, o := range objects {
		t.link(o)
	}
	return t
}

func (t *tree) isWorkload(kind schema.GroupKind) bool { return t.templatePaths[kind] != "" }

func (t *tree) add(o *kube.Object, index int) *workload {
	w := &workload{index: index, reason: o.Ineligible(t.isWorkload)}
	w.Object, w.Eligible = o, w.reason == ""
	w.Template = o.Workload.Template(cmp.Or(t.templatePaths[o.GroupKind()], "spec.template"))
	t.workloads, t.byObject[o] = append(t.workloads, w), w
	return w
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

// addTarget gives a target its workload, or a stand-in if that is not in the input.
func (t *tree) addTarget(target *profiles.Target) {
	standIn := &kube.Object{
		Ref:      Ref{APIVersion: target.APIVersion, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name},
		Position: finding.Position{File: target.File, Line: target.Line},
		Workload: &kube.Workload{},
	}
	o := t.index.Find(standIn, standIn.Ref)
	w := t.byObject[o]
	switch {
	case o == nil, w != nil && w.target != nil:
		t.index.Add(standIn)
		w = t.add(standIn, -1)
	case w == nil:
		w = t.add(o, slices.Index(t.objects, o))
	}
	w.target = target
}

func (t *tree) find(from *kube.Object, ref Ref) *workload {
	return t.byObject[t.index.Find(from, ref)]
}

func (t *tree) link(o *kube.Object) {
	switch {
	case o.IsLocalConfig():
	case o.Scaler != nil:
		if w := t.find(o, o.Scaler.Target); w != nil {
			w.Scalers = append(w.Scalers, o)
		}
	case o.VPA != nil && !o.IsManagedVPA():
		if w := t.find(o, o.VPA.Target); w != nil {
			w.HandWritten = append(w.HandWritten, o)
		}
	case o.Workload != nil && o.Workload.WorkloadRef != nil:
		if rollout, lender := t.byObject[o], t.find(o, *o.Workload.WorkloadRef); lender != nil && lender != rollout {
			rollout.lender, rollout.Template = lender, lender.Template
			lender.lentTo, lender.Eligible = rollout, false
			lender.reason = fmt.Sprintf("Rollout %s runs its pods", o.Name)
		}
	}
}

// subject returns what rules and name templates see of a workload.
func (t *tree) subject(w *workload) profiles.Workload {
	return profiles.Workload{Kind: w.Kind, Namespace: t.index.Namespace(w.Object), Name: w.Name, Labels: w.Labels}
}
