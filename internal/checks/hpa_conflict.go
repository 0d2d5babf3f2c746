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
	When:    "An HPA or a KEDA ScaledObject scales the workload on cpu or memory, and the VPA would change that resource.",
	Why: "Utilization is usage divided by the request. When the VPA changes the request the HPA changes the replicas, which changes usage, and the two chase each other. " +
		"With `onHPAConflict: narrow`, the default, the VPA gives that resource up, and is rendered Off if it has none left. " +
		"A hand-written VPA is left as it is. An AverageValue target does not depend on the request, so it only warns.",
	Fix: "Use a profile that leaves the resource alone, such as `memory`, or scale on a metric other than cpu and memory.",
	Run: func(p *Pass) {
		if p.IgnoresHPAConflicts {
			return
		}
		for _, v := range p.vpas {
			if v.spec == nil || v.workload == nil || len(v.workload.Scalers) == 0 {
				continue
			}
			reportUtilization(p, v)
			if scalers := describeConflicts(v, false); scalers != "" {
				p.reportVPA(v, "to be safe, "+v.choose("use a profile that leaves that resource alone", leaveOut),
					"%s by average value, so it and the VPA both answer the same load", scalers).because(v.scaler(false)).Severity = finding.Warning
			}
		}
	},
}

const leaveOut = "leave that resource out of controlledResources"

// conflicts returns those that rendering found, or else those of a hand-written VPA.
func (v *vpa) conflicts() (conflicts []Conflict) {
	if v.rendered != nil {
		return v.rendered.Conflicts
	}
	containers := containersOf(v.workload)
	if len(containers) == 0 {
		containers = []kube.Container{{Name: policy.Everyone}}
	}
	for _, scaler := range v.workload.Scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if v.acts() && slices.ContainsFunc(containers, func(c kube.Container) bool {
				return policy.Controls(policy.For(v.spec, cmp.Or(metric.Container, c.Name)), metric.Resource)
			}) {
				conflicts = append(conflicts, Conflict{scaler, metric})
			}
		}
	}
	return conflicts
}

// scaler returns the first one that conflicts over utilization, or over an average value.
func (v *vpa) scaler(utilization bool) *kube.Object {
	conflicts := v.conflicts()
	return conflicts[slices.IndexFunc(conflicts, func(c Conflict) bool { return c.Utilization == utilization })].Scaler
}

func reportUtilization(p *Pass, v *vpa) {
	switch scalers, w := describeConflicts(v, true), v.rendered; {
	case scalers == "":
	case w == nil:
		p.reportVPA(v, leaveOut, "%s, which the VPA changes", scalers).because(v.scaler(true))
	case p.RefusesHPAConflicts:
		p.report(w.Object, "use a profile that leaves that resource alone, or onHPAConflict: narrow",
			"%s, which the VPA would change", scalers).because(v.scaler(true)).Severity = finding.Error
	case !v.acts():
		p.report(w.Object, "to silence this, use a profile in mode Off, such as observe", "%s, so the VPA is rendered Off", scalers).
			because(v.scaler(true))
	default:
		p.report(w.Object, "to silence this, use a profile that does the same", "%s, so the VPA %s", scalers, describeRest(w)).because(v.scaler(true))
	}
}

// describeConflicts returns a text like "HorizontalPodAutoscaler web scales on cpu".
func describeConflicts(v *vpa, utilization bool) string {
	var sentences []string
	conflicts := v.conflicts()
	for _, scaler := range v.workload.Scalers {
		var metrics []string
		for _, c := range conflicts {
			if c.Scaler == scaler && c.Utilization == utilization {
				metrics = append(metrics, strings.TrimSuffix(fmt.Sprintf("%s of container %s", c.Resource, c.Container), " of container "))
			}
		}
		if len(metrics) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s %s scales on %s", scaler.Kind, scaler.Name, strings.Join(slices.Compact(metrics), " and ")))
		}
	}
	return strings.Join(sentences, ", and ")
}

func describeRest(w *Workload) string {
	var left []string
	for _, name := range kube.Resources {
		if slices.ContainsFunc(policy.Entries(&w.Rendered.Spec), func(p vpav1.ContainerResourcePolicy) bool { return policy.Controls(&p, name) }) {
			left = append(left, string(name))
		}
	}
	if len(left) == 1 && slices.ContainsFunc(w.Conflicts, func(c Conflict) bool { return c.Container == "" }) {
		return "controls " + left[0] + " only"
	}
	return "leaves that alone"
}
