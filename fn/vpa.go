package fn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/profiles"
)

// render decides on one workload. It writes to no other, so that workloads can be rendered in parallel.
func (t *tree) render(w *workload) {
	var changes overrides
	for _, deployer := range slices.Backward(w.Deployers()) {
		w.findings = append(w.findings, changes.read(deployer, t.config.ProfileAnnotation)...)
	}
	// A deployer cannot name the VPAs of all its workloads.
	changes.name = ""
	if w.target != nil {
		changes.name = w.target.VPAName
	}
	if w.Lender != nil {
		w.findings = append(w.findings, changes.read(w.Lender.Object, t.config.ProfileAnnotation)...)
	}
	w.findings = append(w.findings, changes.read(w.Object, t.config.ProfileAnnotation)...)
	if !w.Eligible {
		return
	}
	choice := t.optInOf(w)
	w.Choice, w.ChosenByAnnotation, w.reason = choice.profile, choice.source == keys.OptInAnnotation, choice.reason
	switch {
	case choice.profile == "":
		w.reason = "nothing opts it in"
	case choice.profile == keys.ProfileNone:
		w.reason = "opted out by " + choice.reason
	case choice.yields() && len(w.HandWritten) > 0:
		w.reason = "the hand-written VerticalPodAutoscaler " + w.HandWritten[0].Name + " wins over " + choice.reason
	default:
		profile, err := t.config.Profile(choice.profile)
		for _, problem := range finding.From(err) {
			problem.Object, problem.Position = choice.author.Ref, choice.at
			w.findings = append(w.findings, problem)
		}
		if len(w.findings) == 0 {
			t.build(w, profile, choice, changes)
		}
	}
}

func (t *tree) build(w *workload, profile *profiles.Profile, choice optIn, changes overrides) {
	d := newDraft(w, profile)
	d.override(changes)
	problems := d.resolvePercentages()
	d.yieldToScalers(t.config.OnHPAConflict)
	vpa := &vpav1.VerticalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: vpav1.SchemeGroupVersion.String(), Kind: kube.VPAKind.Kind},
		ObjectMeta: t.metadata(w, profile, choice, changes),
		Spec:       d.finish(),
	}
	vpa.Spec.TargetRef = &autoscalingv1.CrossVersionObjectReference{APIVersion: w.APIVersion, Kind: w.Kind, Name: w.Name}
	for _, problem := range append(problems, t.config.Validate(&vpa.Spec)...) {
		origin := d.origin(problem.Path).text
		w.fail(d.blame(problem.Path), "%s (from %s): %s", problem.Path, origin, problem.Message)
	}
	if size := roughSize(vpa); size > largestVPA {
		w.fail(w.Position, "its VPA would take %d KiB, which the API server does not store; shorten its names, or give it fewer policies", size>>10)
	}
	if w.findings.Failed() {
		return
	}
	w.Rendered = vpa
	if t.Explain {
		w.settings = d.explain(vpa, changes)
	}
}

// largestVPA leaves room under etcd's 1.5 MiB for the status and the managed fields.
const largestVPA = 1 << 20

// roughSize adds up what has no bound of its own in a VPA. Encoding each would double the time of a render.
func roughSize(vpa *vpav1.VerticalPodAutoscaler) int {
	const perEntry = 64
	target := vpa.Spec.TargetRef
	size := len(target.APIVersion) + len(target.Kind) + len(target.Name) + len(vpa.Annotations[keys.Config])
	for key, value := range vpa.Labels {
		size += 2*len(key) + len(value) // the managed fields repeat the key
	}
	for _, recommender := range vpa.Spec.Recommenders {
		size += len(recommender.Name)
	}
	if vpa.Spec.ResourcePolicy != nil {
		for _, p := range vpa.Spec.ResourcePolicy.ContainerPolicies {
			size += perEntry + len(p.ContainerName)
		}
	}
	return size + perEntry*len(vpa.Spec.UpdatePolicy.EvictionRequirements)
}

func (w *workload) fail(at finding.Position, format string, args ...any) {
	w.findings = append(w.findings, w.Errorf(at, format, args...))
}

func (t *tree) metadata(w *workload, profile *profiles.Profile, choice optIn, changes overrides) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:        t.name(w, profile, changes.name),
		Namespace:   w.Namespace,
		Labels:      map[string]string{keys.Managed: "true", keys.Profile: profile.Name},
		Annotations: map[string]string{keys.Config: t.config.Name, keys.OptIn: choice.source},
	}
	if w.Namespace != "" && len(validation.IsDNS1123Label(w.Namespace)) > 0 {
		w.fail(w.Position, "%.100q is not a valid namespace; use at most 63 lower-case letters, digits and dashes", w.Namespace)
	}
	for _, key := range t.config.CopyLabels {
		if value, found := w.Labels[key]; found {
			if meta.Labels[key] = value; len(validation.IsValidLabelValue(value)) > 0 {
				w.fail(w.Position, "label %s cannot be copied: %.100q is not a label's value; use at most 63 letters, digits, dashes, underscores and dots", key, value)
			}
		}
	}
	if changes.keep {
		meta.Annotations[keys.Prune] = keys.PruneDisabled
		maps.Copy(meta.Annotations, keys.KeepMarks)
	}
	if changes.mayRecreate {
		meta.Annotations[keys.Recreate] = keys.RecreateEnabled
	}
	if key := t.config.ProfileAnnotation; key != keys.Profile {
		meta.Annotations[keys.ProfileAnnotation] = key
	}
	return meta
}

// newDraft starts from a copy of the profile's spec, with the mode spelled out.
func newDraft(w *workload, profile *profiles.Profile) *draft {
	d := &draft{workload: w, profile: profile, spec: *profile.Spec.DeepCopy()}
	d.spec.UpdatePolicy = cmp.Or(d.spec.UpdatePolicy, &vpav1.PodUpdatePolicy{})
	if d.spec.ResourcePolicy != nil {
		for _, written := range d.spec.ResourcePolicy.ContainerPolicies {
			d.entries = append(d.entries, &entry{ContainerResourcePolicy: written})
		}
	}
	for _, p := range profile.Percentages {
		d.find(p.Container).setPercent(boundKey{p.Max, p.Resource}, p.Percent)
	}
	return d
}

func (d *draft) setMode(mode vpav1.UpdateMode) {
	switch {
	case mode != "":
		d.note(modePath, byAnnotation(keys.UpdateMode))
	case d.spec.UpdatePolicy.UpdateMode != nil:
		return
	default:
		mode = vpav1.UpdateModeRecreate
		d.note(modePath, note{text: "VPA's default"})
		d.workload.findings = append(d.workload.findings, Finding{
			Severity: finding.Warning, Position: finding.Position{File: d.profile.File, Line: d.profile.Line},
			Message: fmt.Sprintf("profile %s has no mode, so it gets VPA's default, Recreate, which evicts pods", d.profile.Name),
			Fix:     "set updatePolicy.updateMode",
		})
	}
	d.spec.UpdatePolicy.UpdateMode = &mode
}

// annotated returns the object whose annotation of a key counts for the workload.
func (w *workload) annotated(key string) *kube.Object {
	candidates := []*kube.Object{w.Object}
	if w.Lender != nil {
		candidates = append(candidates, w.Lender.Object)
	}
	candidates = append(candidates, w.Deployers()...)
	return candidates[max(0, slices.IndexFunc(candidates, func(o *kube.Object) bool { return o.Annotations[key] != "" }))]
}

// blame returns the annotation that had a part in a setting, or else the workload's position.
func (d *draft) blame(path string) finding.Position {
	for _, candidate := range []string{path, strings.Replace(path, ".minAllowed.", ".maxAllowed.", 1)} {
		if key := d.origin(candidate).annotation; key != "" {
			return d.workload.annotated(key).AnnotationPosition(key)
		}
	}
	return d.workload.Position
}
