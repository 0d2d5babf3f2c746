package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var hpaConflict = Check{
	Name:    "hpa-conflict",
	Default: finding.Warning,
	When: "An HPA or a KEDA ScaledObject scales the workload on cpu or memory, " +
		"and the VPA would change that resource.",
	Why: "Utilization is usage divided by the request, so the two chase each other. By default the VPA [gives that " +
		"resource up](config.md#keys), and is Off if it has none left. An AverageValue target does not depend on " +
		"the request, so it only warns.",
	Fix: "Use a profile that leaves the resource alone, such as `memory`, " +
		"or scale on a metric other than cpu and memory.",
	run: func(p *pass) {
		if p.IgnoresHPAConflicts {
			return
		}
		for _, v := range p.vpas {
			if v.spec == nil || v.workload == nil || len(v.workload.Scalers) == 0 {
				continue
			}
			var byUtilization, byAverage []Conflict
			for _, conflict := range v.conflicts() {
				if conflict.Utilization {
					byUtilization = append(byUtilization, conflict)
				} else {
					byAverage = append(byAverage, conflict)
				}
			}
			if len(byUtilization) > 0 {
				reportUtilization(p, v, byUtilization)
			}
			if len(byAverage) > 0 {
				reportAverageValue(p, v, byAverage)
			}
		}
	},
}

const leaveOut = "leave that resource out of controlledResources"

// conflicts returns those that rendering found, or else works them out for a hand-written VPA.
func (v *vpa) conflicts() (conflicts []Conflict) {
	if v.rendered != nil {
		return v.rendered.Conflicts
	}
	if !v.updatesPods() {
		return nil
	}
	for _, scaler := range v.workload.Scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if v.controlsMetric(metric) {
				conflicts = append(conflicts, Conflict{scaler, metric})
			}
		}
	}
	return conflicts
}

// controlsMetric reports whether the VPA changes the resource that a metric reads.
func (v *vpa) controlsMetric(metric kube.Metric) bool {
	controls := func(container string) bool { return policy.Controls(policy.For(v.spec, container), metric.Resource) }
	containers := containersOf(v.workload)
	if metric.Container != "" || len(containers) == 0 {
		return controls(cmp.Or(metric.Container, policy.AllContainers))
	}
	return slices.ContainsFunc(containers, func(c kube.Container) bool { return controls(c.Name) })
}

func reportUtilization(p *pass, v *vpa, conflicts []Conflict) {
	scalers := describeConflicts(v.workload, conflicts)
	cause := conflicts[0].Scaler
	switch {
	case v.rendered == nil:
		p.reportVPA(v, leaveOut, "%s, which the VPA changes", scalers).causedBy(cause)
	case p.RefusesHPAConflicts:
		p.reportVPA(v, "use a profile that leaves that resource alone, or onHPAConflict: narrow",
			"%s, which the VPA would change", scalers).causedBy(cause).withSeverity(finding.Error)
	case !v.updatesPods():
		p.reportVPA(v, "to silence this, use a profile in mode Off, such as observe",
			"%s, so the VPA is rendered Off", scalers).causedBy(cause)
	default:
		p.reportVPA(v, "to silence this, use a profile that does the same",
			"%s, so the VPA %s", scalers, describeNarrowed(v.rendered)).causedBy(cause)
	}
}

func reportAverageValue(p *pass, v *vpa, conflicts []Conflict) {
	p.reportVPA(v, "to be safe, "+v.wording("use a profile that leaves that resource alone", leaveOut),
		"%s by average value, so it and the VPA both answer the same load", describeConflicts(v.workload, conflicts)).
		causedBy(conflicts[0].Scaler).withSeverity(finding.Warning)
}

// describeConflicts returns a text like "HorizontalPodAutoscaler web scales on cpu".
func describeConflicts(w *kube.Workload, conflicts []Conflict) string {
	var sentences []string
	for _, scaler := range w.Scalers {
		var metrics []string
		for _, c := range conflicts {
			if c.Scaler == scaler {
				metrics = append(metrics, describeMetric(c.Metric))
			}
		}
		if len(metrics) > 0 {
			list := strings.Join(slices.Compact(metrics), " and ")
			sentences = append(sentences, fmt.Sprintf("%s %s scales on %s", scaler.Kind, scaler.Name, list))
		}
	}
	return strings.Join(sentences, ", and ")
}

func describeMetric(metric kube.Metric) string {
	if metric.Container == "" {
		return string(metric.Resource)
	}
	return fmt.Sprintf("%s of container %s", metric.Resource, metric.Container)
}

// describeNarrowed says what a VPA still does after narrowing.
func describeNarrowed(w *Workload) string {
	var left []string
	for _, name := range kube.Resources {
		controls := func(p vpav1.ContainerResourcePolicy) bool { return policy.Controls(&p, name) }
		if slices.ContainsFunc(policy.Entries(&w.Rendered.Spec), controls) {
			left = append(left, string(name))
		}
	}
	if len(left) == 1 && slices.ContainsFunc(w.Conflicts, func(c Conflict) bool { return c.Container == "" }) {
		return "controls " + left[0] + " only"
	}
	return "leaves that alone"
}
