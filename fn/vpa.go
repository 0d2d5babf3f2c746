package fn

import (
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/profiles"
)

// render decides on one workload. It writes to no other, so that workloads can be rendered in parallel.
func (r *renderer) render(w *workload) {
	changes := r.readOverrides(w)
	if !w.Eligible {
		return
	}
	choice := r.optInOf(w)
	w.Choice = choice.profile
	w.ChosenByAnnotation = choice.source == keys.OptInAnnotation
	w.reason = choice.reason
	switch {
	case choice.profile == "":
		w.reason = "nothing opts it in"
	case choice.profile == keys.ProfileNone:
		w.reason = "opted out by " + choice.reason
	case choice.defersToHandWritten() && len(w.HandWritten) > 0:
		w.reason = "the hand-written VerticalPodAutoscaler " + w.HandWritten[0].Name + " wins over " + choice.reason
	default:
		profile, err := r.config.Profile(choice.profile)
		for _, problem := range finding.From(err) {
			problem.Object = choice.author.Ref
			problem.Position = choice.at
			w.findings = append(w.findings, problem)
		}
		if len(w.findings) == 0 {
			r.build(w, profile, choice, changes)
		}
	}
}

// readOverrides reads the annotations that apply to a workload. The most specific come last, and so win.
func (r *renderer) readOverrides(w *workload) (changes overrides) {
	read := func(from *kube.Object) {
		w.findings = append(w.findings, changes.read(from, r.config.ProfileAnnotation)...)
	}
	for _, deployer := range slices.Backward(w.Deployers()) {
		read(deployer)
	}
	// A deployer has many workloads, whose VPAs cannot all take the name that it gives.
	changes.name = ""
	if w.target != nil {
		changes.name = w.target.VPAName
	}
	if w.TemplateSource != nil {
		read(w.TemplateSource.Object)
	}
	read(w.Object)
	return changes
}

// build sets w.Rendered, unless the VPA would be invalid.
func (r *renderer) build(w *workload, profile *profiles.Profile, choice optIn, changes overrides) {
	d := newDraft(w, profile)
	d.override(changes)
	problems := d.resolvePercentages()
	d.resolveHPAConflicts(r.config.OnHPAConflict)
	d.fit(r.input)
	vpa := &vpav1.VerticalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: vpav1.SchemeGroupVersion.String(), Kind: kube.VPAKind.Kind},
		ObjectMeta: r.metadata(w, profile, choice, changes),
		Spec:       d.finish(),
	}
	vpa.Spec.TargetRef = &autoscalingv1.CrossVersionObjectReference{
		APIVersion: w.APIVersion,
		Kind:       w.Kind,
		Name:       w.RunsAs().Name,
	}
	for _, problem := range append(problems, r.config.Validate(&vpa.Spec)...) {
		from := d.originOf(problem.Path).text
		w.fail(d.positionOf(problem.Path), "%s (from %s): %s", problem.Path, from, problem.Message)
	}
	if size := estimateSize(vpa); size > maxVPABytes {
		w.fail(w.Position, "its VPA would take %d KiB, which the API server does not store; "+
			"shorten its names, or give it fewer policies", size>>10)
	}
	if w.findings.Failed() {
		return
	}
	w.Rendered = vpa
	if r.Explain {
		w.settings = d.explain(vpa, changes)
	}
}

// maxVPABytes leaves room under etcd's 1.5 MiB for the status and the managed fields.
const maxVPABytes = 1 << 20

// estimateSize adds up the parts of a VPA that can be of any length.
// Encoding each VPA to measure it would double the time of a render.
func estimateSize(vpa *vpav1.VerticalPodAutoscaler) int {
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

func (r *renderer) metadata(w *workload, profile *profiles.Profile, choice optIn, changes overrides) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:        r.vpaName(w, profile, changes.name),
		Namespace:   w.Namespace,
		Labels:      map[string]string{keys.Managed: "true", keys.Profile: profile.Name},
		Annotations: map[string]string{keys.Config: r.config.Name, keys.OptIn: choice.source},
	}
	if w.Namespace != "" && len(validation.IsDNS1123Label(w.Namespace)) > 0 {
		w.fail(w.Position, "%.100q is not a valid namespace; use at most 63 lower-case letters, digits and dashes",
			w.Namespace)
	}
	for _, key := range r.config.CopyLabels {
		value, found := w.Labels[key]
		if !found {
			continue
		}
		meta.Labels[key] = value
		if len(validation.IsValidLabelValue(value)) > 0 {
			w.fail(w.Position, "label %s cannot be copied: %.100q is not a label's value; "+
				"use at most 63 letters, digits, dashes, underscores and dots", key, value)
		}
	}
	if changes.pruneDisabled {
		meta.Annotations[keys.Prune] = keys.PruneDisabled
		maps.Copy(meta.Annotations, keys.KeepAnnotations)
	}
	if changes.recreateEnabled {
		meta.Annotations[keys.Recreate] = keys.RecreateEnabled
	}
	if key := r.config.ProfileAnnotation; key != keys.Profile {
		meta.Annotations[keys.ProfileAnnotation] = key
	}
	return meta
}
