package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
)

// Canonical returns a spec without its target and without what only repeats VPA's defaults.
// Two specs that encode alike after this have the same effect on any pod.
func Canonical(written *vpav1.VerticalPodAutoscalerSpec) *vpav1.VerticalPodAutoscalerSpec {
	spec := written.DeepCopy()
	spec.TargetRef, spec.ResourcePolicy = nil, nil
	spec.UpdatePolicy = cmp.Or(spec.UpdatePolicy, &vpav1.PodUpdatePolicy{})
	spec.UpdatePolicy.UpdateMode = new(ModeOf(written))
	if len(spec.Recommenders) == 1 && spec.Recommenders[0].Name == DefaultRecommender {
		spec.Recommenders = nil
	}
	entries := map[string]vpav1.ContainerResourcePolicy{}
	for _, entry := range Entries(written) {
		name := entry.ContainerName
		fallback := canonicalEntry(For(written, AllContainers))
		if name == AllContainers {
			fallback = vpav1.ContainerResourcePolicy{}
		}
		if own := canonicalEntry(For(written, name)); !reflect.DeepEqual(own, fallback) {
			own.ContainerName = name
			entries[name] = own
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		spec.ResourcePolicy = cmp.Or(spec.ResourcePolicy, &vpav1.PodResourcePolicy{})
		spec.ResourcePolicy.ContainerPolicies = append(spec.ResourcePolicy.ContainerPolicies, entries[name])
	}
	return spec
}

// canonicalEntry is Canonical for one container policy. It leaves the name out.
func canonicalEntry(written *vpav1.ContainerResourcePolicy) vpav1.ContainerResourcePolicy {
	if IsOff(written) {
		return vpav1.ContainerResourcePolicy{Mode: written.Mode}
	}
	entry := *written.DeepCopy()
	entry.ContainerName, entry.Mode, entry.ControlledResources = "", nil, nil
	if controlled := Controlled(written); len(controlled) < len(kube.Resources) {
		entry.ControlledResources = &controlled
	}
	if !KeepsLimits(written) {
		entry.ControlledValues = nil
	}
	entry.MinAllowed = canonicalBounds(written, written.MinAllowed)
	entry.MaxAllowed = canonicalBounds(written, written.MaxAllowed)
	return entry
}

// canonicalBounds drops the bounds that VPA ignores: those of zero, and those on a resource that it does not control.
// It gives the others one format.
func canonicalBounds(entry *vpav1.ContainerResourcePolicy, written corev1.ResourceList) corev1.ResourceList {
	bounds := corev1.ResourceList{}
	for name, amount := range written {
		switch {
		case amount.IsZero() || !Controls(entry, name):
		case name == corev1.ResourceCPU:
			bounds[name] = *resource.NewMilliQuantity(amount.MilliValue(), resource.DecimalSI)
		default:
			bounds[name] = *resource.NewQuantity(amount.Value(), resource.BinarySI)
		}
	}
	if len(bounds) == 0 {
		return nil
	}
	return bounds
}
