// Package policy reads a VPA's update mode and container policies the way VPA does.
package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
)

// AllContainers is the containerName of the policy for containers that have none of their own.
const AllContainers = vpav1.DefaultContainerResourcePolicy

// DefaultRecommender serves the VPAs that name none.
const DefaultRecommender = "default"

// For returns the policy that holds for a container. A named one replaces "*"
// entirely. With neither, it returns an empty policy, which means VPA's defaults.
func For(spec *vpav1.VerticalPodAutoscalerSpec, container string) *vpav1.ContainerResourcePolicy {
	if spec.ResourcePolicy != nil {
		for _, name := range []string{container, AllContainers} {
			for i := range spec.ResourcePolicy.ContainerPolicies {
				if p := &spec.ResourcePolicy.ContainerPolicies[i]; p.ContainerName == name {
					return p
				}
			}
		}
	}
	return &vpav1.ContainerResourcePolicy{}
}

// IsOff reports whether a policy excludes its container.
func IsOff(p *vpav1.ContainerResourcePolicy) bool {
	return p.Mode != nil && *p.Mode == vpav1.ContainerScalingModeOff
}

// Controls reports whether VPA recommends a resource under a policy.
func Controls(p *vpav1.ContainerResourcePolicy, name corev1.ResourceName) bool {
	return !IsOff(p) && (p.ControlledResources == nil || slices.Contains(*p.ControlledResources, name))
}

// Controlled returns the resources that VPA recommends under a policy.
func Controlled(p *vpav1.ContainerResourcePolicy) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Clone(kube.Resources), func(name corev1.ResourceName) bool {
		return !Controls(p, name)
	})
}

// KeepsLimits reports whether VPA changes a container's requests alone.
func KeepsLimits(p *vpav1.ContainerResourcePolicy) bool {
	return p.ControlledValues != nil && *p.ControlledValues == vpav1.ContainerControlledValuesRequestsOnly
}

// Entries returns a spec's container policies.
func Entries(spec *vpav1.VerticalPodAutoscalerSpec) []vpav1.ContainerResourcePolicy {
	if spec.ResourcePolicy == nil {
		return nil
	}
	return spec.ResourcePolicy.ContainerPolicies
}

// Path returns the place of a container's policy below spec, as messages give it.
func Path(container string) string { return "resourcePolicy.containerPolicies[" + container + "]" }

// MinAboveMax returns the path and the message of the error for a minAllowed above its maxAllowed.
func MinAboveMax(container string, name corev1.ResourceName, low, high string) (path, message string) {
	path = Path(container) + ".minAllowed." + string(name)
	return path, low + " is above maxAllowed " + high + "; lower the one or raise the other"
}
