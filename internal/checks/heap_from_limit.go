package checks

import (
	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
)

var heapFromLimit = Check{
	Name:    "heap-from-limit",
	Default: finding.Warning,
	When: "A container reads its memory limit as it starts, by `-XX:MaxRAMPercentage` or a `resourceFieldRef`, " +
		"and the mode may lower that limit in place.",
	Why: "A resize in place does not restart the container. " +
		"Its heap may still grow to the old size, and is then killed.",
	Fix: "Keep the limit from falling, or give the container a `resizePolicy` of `RestartContainer` for memory.",
	run: func(p *pass) {
		const memory = corev1.ResourceMemory
		resizesInPlace := func(v *vpa) bool {
			isInPlace := v.mode() == vpav1.UpdateModeInPlaceOrRecreate || v.mode() == vpav1.UpdateModeInPlace
			return isInPlace && movesLimits(v) && !v.hasTooFewPods()
		}
		for f := range p.forecasts(resizesInPlace) {
			for i, smallest := range f.lowest().Containers {
				heap := p.Graph.HeapIn(f.workload.Object, f.workload.Template, smallest.Name)
				was := f.written.Containers[i].Memory
				if heap.FromLimit != "" && smallest.Memory.Limit < was.Limit &&
					!f.workload.Template.Containers[i].RestartsForMemory {
					fix := f.keepLimitsFix(smallest.Name, "memory="+was.Request.Text(memory))
					p.reportVPA(f.vpa, fix+", or restart it for memory by its resizePolicy",
						"container %s reads its limit of %s once, by %s, and VPA may lower that to %s while it runs",
						smallest.Name, was.Limit.Text(memory), heap.FromLimit, smallest.Memory.Limit.Text(memory))
				}
			}
		}
	},
}
