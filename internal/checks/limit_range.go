package checks

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var limitRange = Check{
	Name:    "limit-range",
	Default: finding.Warning,
	When:    "`minAllowed` is above the maximum of a LimitRange in the namespace, or `maxAllowed` is below its minimum.",
	Why:     "No value satisfies both. VPA then follows its own bounds, and the LimitRange refuses the pod.",
	Fix:     "Move the bound into the LimitRange's range, or widen the LimitRange.",
	Run: func(p *Pass) {
		ranges := p.byNamespace(func(o *kube.Object) bool { return o.LimitRange != nil })
		for _, w := range p.Rendered {
			for _, o := range ranges[p.Graph.Namespace(w.Object)] {
				for _, limit := range o.LimitRange.Limits {
					for _, name := range kube.Resources {
						checkLimit(p, w, o.Name, limit, name)
					}
				}
			}
		}
	},
}

func checkLimit(p *Pass, w *Workload, limitRange string, limit kube.Limit, name corev1.ResourceName) {
	const fix = "move the bound, or widen the LimitRange"
	containers := containersOf(w)
	if w.Template == nil {
		containers = []kube.Container{{Name: policy.Everyone}}
	}
	floor, hasFloor := limit.Min.Get(name)
	ceiling, hasCeiling := limit.Max.Get(name)
	var podMinimum resource.Quantity
	for _, container := range containers {
		entry := policy.For(&w.Rendered.Spec, container.Name)
		if !policy.Controls(entry, name) {
			continue
		}
		low := entry.MinAllowed[name]
		podMinimum.Add(low)
		if limit.Type == "Container" && hasCeiling && low.Cmp(ceiling) > 0 {
			p.report(w.Object, fix, "minAllowed %s %s of container %s is above the maximum %s of LimitRange %s",
				name, &low, container.Name, &ceiling, limitRange)
		}
		if high, bounded := entry.MaxAllowed[name]; limit.Type == "Container" && bounded && hasFloor && high.Cmp(floor) < 0 {
			p.report(w.Object, fix, "maxAllowed %s %s of container %s is below the minimum %s of LimitRange %s",
				name, &high, container.Name, &floor, limitRange)
		}
	}
	if limit.Type == "Pod" && hasCeiling && podMinimum.Cmp(ceiling) > 0 {
		p.report(w.Object, fix, "minAllowed %s adds up to %s, above the pod maximum %s of LimitRange %s", name, &podMinimum, &ceiling, limitRange)
	}
}
