package fn

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
)

// resolveHPAConflicts records each conflict with an HPA. Under onHPAConflict: narrow,
// it also takes the resources that are scaled on by utilization away from the VPA.
func (d *draft) resolveHPAConflicts(onConflict profiles.HPAPolicy) {
	w := d.workload
	if len(w.Scalers) == 0 || *d.spec.UpdatePolicy.UpdateMode == vpav1.UpdateModeOff {
		return
	}
	var conflicts []checks.Conflict // only those over utilization
	for _, scaler := range w.Scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if !d.controlsMetric(metric) {
				continue
			}
			conflict := checks.Conflict{Scaler: scaler, Metric: metric}
			w.Conflicts = append(w.Conflicts, conflict)
			if metric.Utilization {
				conflicts = append(conflicts, conflict)
			}
		}
	}
	if len(conflicts) == 0 || onConflict != profiles.HPANarrow {
		return
	}
	if !d.controlsAnythingBesides(conflicts) {
		// The policies stay whole, so that the VPA still recommends all it was meant to.
		d.spec.UpdatePolicy.UpdateMode = new(vpav1.UpdateModeOff)
		d.setOrigin(modePath, narrowedFor(conflicts[0]))
		return
	}
	// The order of the entries must not depend on the order of the scalers.
	slices.SortStableFunc(conflicts, func(a, b checks.Conflict) int {
		return strings.Compare(a.Container, b.Container)
	})
	for _, conflict := range conflicts {
		d.dropResource(conflict)
	}
}

func narrowedFor(conflict checks.Conflict) origin {
	return origin{text: "narrowed for " + conflict.Scaler.ShortName(), narrowed: true}
}

// containerNames returns the template's containers, or the names of all entries if the template is unknown.
func (d *draft) containerNames() (names []string) {
	if template := d.workload.Template; template != nil && len(template.Containers) > 0 {
		for _, container := range template.Containers {
			names = append(names, container.Name)
		}
		return names
	}
	for _, e := range d.entries {
		names = append(names, e.ContainerName)
	}
	return append(names, policy.AllContainers)
}

// controlsMetric reports whether the VPA would change the resource that a metric reads.
func (d *draft) controlsMetric(metric kube.Metric) bool {
	containers := []string{metric.Container}
	if metric.Container == "" {
		containers = d.containerNames()
	}
	return slices.ContainsFunc(containers, func(name string) bool {
		return policy.Controls(d.effectivePolicy(name), metric.Resource)
	})
}

// controlsAnythingBesides reports whether the VPA still controls a resource once the conflicting ones are dropped.
func (d *draft) controlsAnythingBesides(conflicts []checks.Conflict) bool {
	for _, container := range d.containerNames() {
		for _, name := range kube.Resources {
			lost := slices.ContainsFunc(conflicts, func(c checks.Conflict) bool {
				return c.Resource == name && (c.Container == "" || c.Container == container)
			})
			if !lost && policy.Controls(d.effectivePolicy(container), name) {
				return true
			}
		}
	}
	return false
}

// dropResource takes a conflict's resource out of controlledResources, and turns off an entry that has none left.
func (d *draft) dropResource(conflict checks.Conflict) {
	for _, e := range d.entriesFor(conflict.Container) {
		if !policy.Controls(&e.ContainerResourcePolicy, conflict.Resource) {
			continue
		}
		left := slices.DeleteFunc(policy.Controlled(&e.ContainerResourcePolicy), func(name corev1.ResourceName) bool {
			return name == conflict.Resource
		})
		if len(left) == 0 {
			d.turnOff(e, narrowedFor(conflict))
			continue
		}
		e.ControlledResources = &left
		d.setOrigin(policy.Path(e.ContainerName)+".controlledResources", narrowedFor(conflict))
	}
}
