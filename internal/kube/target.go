package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// WellKnown looks up a kind that VPA knows by its name alone, whatever group and version a reference gives.
func WellKnown(kind string) (Kind, bool) {
	for _, builtin := range BuiltinKinds {
		if builtin.Kind == kind && builtin.GroupKind() != RolloutKind {
			return builtin, true
		}
	}
	return Kind{}, false
}

// Resolve returns a target as VPA reads it.
func Resolve(target finding.Ref) finding.Ref {
	if builtin, found := WellKnown(target.Kind); found {
		target.APIVersion = builtin.GroupVersion().String()
	}
	return target
}

// WhyMisread says why VPA would look for a different kind than a target means, or returns "".
func WhyMisread(target finding.Ref) string {
	builtin, isWellKnown := WellKnown(target.Kind)
	switch {
	case isWellKnown && IsCustom(GroupKindOf(target)):
		return fmt.Sprintf("VPA takes any %s for that of %s, and never finds one of %s",
			target.Kind, builtin.GroupVersion(), target.Group())
	case !isWellKnown && target.APIVersion == "":
		return fmt.Sprintf("with no apiVersion, VPA looks for %s in the core group", target.Kind)
	}
	return ""
}

// Definition holds what is read of a CustomResourceDefinition.
type Definition struct {
	Kind schema.GroupKind
	// Versions has those that are served.
	Versions []string
	// Scalable is true if a version has the scale subresource.
	Scalable bool
	// LacksSelector is true if none of those has a labelSelectorPath.
	LacksSelector bool
}

func readDefinition(spec *yaml.Node) *Definition {
	d := &Definition{Kind: schema.GroupKind{Group: yaml.Text(spec, "group"), Kind: yaml.Text(spec, "names", "kind")}}
	hasSelector := false
	for _, version := range yaml.Elements(spec, "versions") {
		if yaml.Text(version, "served") == "false" {
			continue
		}
		d.Versions = append(d.Versions, yaml.Text(version, "name"))
		if scale := yaml.Get(version, "subresources", "scale"); yaml.IsMap(scale) {
			d.Scalable = true
			hasSelector = hasSelector || yaml.Text(scale, "labelSelectorPath") != ""
		}
	}
	d.LacksSelector = d.Scalable && !hasSelector
	return d
}

// Definition returns a custom kind's definition, or nil if it is not among the objects.
func (g *Graph) Definition(kind schema.GroupKind) *Definition { return g.definitions[kind] }

// unscalableKinds are the custom kinds that people mistake for workloads, since they lead to pods.
var unscalableKinds = slices.Concat(otherDeployers, []schema.GroupKind{
	FluxKustomizationKind, HelmReleaseKind, ResourceSetKind, ApplicationKind, ApplicationSetKind, ScaledObjectKind,
	{Group: "keda.sh", Kind: "ScaledJob"},
	{Group: "serving.knative.dev", Kind: "Service"},
	{Group: "argoproj.io", Kind: "Workflow"},
	{Group: "argoproj.io", Kind: "CronWorkflow"},
})

// IsUnscalable reports whether a kind is known to be one that VPA cannot target, with no need of its definition.
func IsUnscalable(kind schema.GroupKind) bool {
	if _, found := WellKnown(kind.Kind); found {
		return false
	}
	return !IsCustom(kind) || strings.HasSuffix(kind.Group, ".k8s.io") || slices.Contains(unscalableKinds, kind)
}

// ExplainNoSelector says why VPA finds no pod of a CronJob, and what to do.
func ExplainNoSelector(cronJob finding.Ref) (cause, fix string) {
	cause = "VPA finds a CronJob's pods by the labels of its pod template, and this one has none"
	fix = fmt.Sprintf("label the pod template, as with app: %.63s under spec.jobTemplate.spec.template.metadata.labels",
		cronJob.Name)
	return cause, fix
}

// TargetOf returns what a VPA targets, with the group that VPA takes it to have, and that workload or nil.
// A custom kind that has the name of a well-known one stays as it is, unless only the well-known one is there.
func (g *Graph) TargetOf(vpa *Object) (finding.Ref, *Workload) {
	written, resolved := vpa.VPA.Target, Resolve(vpa.VPA.Target)
	if w := g.Find(vpa, written); w != nil && IsCustom(w.GroupKind()) {
		return written, w
	}
	w := g.Find(vpa, resolved)
	if w == nil && IsCustom(GroupKindOf(written)) {
		return written, nil
	}
	return resolved, cmp.Or(w, g.Find(vpa, written))
}
