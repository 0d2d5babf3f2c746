package fn

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/profiles"
)

// yieldToScalers records each conflict with an HPA and, under narrow, ends those over utilization.
func (d *draft) yieldToScalers(onConflict profiles.HPAPolicy) {
	w := d.workload
	if len(w.Scalers) == 0 || *d.spec.UpdatePolicy.UpdateMode == vpav1.UpdateModeOff {
		return
	}
	var contested []checks.Conflict
	for _, scaler := range w.Scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if d.changes(metric) {
				conflict := checks.Conflict{Scaler: scaler, Metric: metric}
				if w.Conflicts = append(w.Conflicts, conflict); metric.Utilization {
					contested = append(contested, conflict)
				}
			}
		}
	}
	if len(contested) == 0 || onConflict != profiles.HPANarrow {
		return
	}
	if !d.keepsAnything(contested) {
		// The policies stay whole, so that the VPA still recommends all it was meant to.
		d.spec.UpdatePolicy.UpdateMode = new(vpav1.UpdateModeOff)
		d.note(modePath, narrowedFor(contested[0]))
		return
	}
	// The order of the entries must not depend on the order of the scalers.
	slices.SortStableFunc(contested, func(a, b checks.Conflict) int { return strings.Compare(a.Container, b.Container) })
	for _, conflict := range contested {
		d.giveUp(conflict)
	}
}

func narrowedFor(conflict checks.Conflict) note {
	return note{text: "narrowed for " + conflict.Scaler.Kind + " " + conflict.Scaler.Name}
}

// containers names those that the VPA is known to meet, or all its entries if the template is unknown.
func (d *draft) containers() (names []string) {
	if template := d.workload.Template; template != nil && len(template.Containers) > 0 {
		for _, container := range template.Containers {
			names = append(names, container.Name)
		}
		return names
	}
	for _, e := range d.entries {
		names = append(names, e.ContainerName)
	}
	return append(names, policy.Everyone)
}

func (d *draft) changes(metric kube.Metric) bool {
	containers := []string{metric.Container}
	if metric.Container == "" {
		containers = d.containers()
	}
	return slices.ContainsFunc(containers, func(name string) bool { return policy.Controls(d.effective(name), metric.Resource) })
}

func (d *draft) keepsAnything(contested []checks.Conflict) bool {
	for _, container := range d.containers() {
		for _, name := range kube.Resources {
			lost := slices.ContainsFunc(contested, func(c checks.Conflict) bool {
				return c.Resource == name && (c.Container == "" || c.Container == container)
			})
			if !lost && policy.Controls(d.effective(container), name) {
				return true
			}
		}
	}
	return false
}

func (d *draft) giveUp(conflict checks.Conflict) {
	var entries []*entry
	if conflict.Container == "" {
		d.own(policy.Everyone)
		entries = d.entries
	} else {
		entries = []*entry{d.own(conflict.Container)}
	}
	for _, e := range entries {
		if !policy.Controls(&e.ContainerResourcePolicy, conflict.Resource) {
			continue
		}
		left := slices.DeleteFunc(slices.Clone(kube.Resources), func(name corev1.ResourceName) bool {
			return name == conflict.Resource || !policy.Controls(&e.ContainerResourcePolicy, name)
		})
		if len(left) == 0 {
			d.turnOff(e, narrowedFor(conflict))
			continue
		}
		e.ControlledResources = &left
		d.note(policy.Path(e.ContainerName)+".controlledResources", narrowedFor(conflict))
	}
}
