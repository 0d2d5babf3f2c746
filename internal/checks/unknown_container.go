package checks

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/suggest"
)

var unknownContainer = Check{
	Name:    "unknown-container",
	Default: finding.Warning,
	When: "A container policy names an init container or a native sidecar. Or an annotation's bound or a " +
		"hand-written VPA names a container that the workload lacks.",
	Why: "VPA sizes regular containers only, so the policy has no effect.",
	Fix: "Correct the name, or remove the policy.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if v.workload.Template == nil {
				continue
			}
			for _, entry := range policy.Entries(v.spec) {
				name := entry.ContainerName
				if name != policy.AllContainers && !policy.IsOff(&entry) && v.workload.Template.Container(name) == nil {
					reportUnknownContainer(p, v, name)
				}
			}
		}
	},
}

func reportUnknownContainer(p *pass, v *vpa, name string) {
	w := v.workload
	const fix = "remove the policy, and set its requests by hand"
	switch i := slices.IndexFunc(w.Template.InitContainers, func(c kube.Container) bool { return c.Name == name }); {
	case i >= 0 && w.Template.InitContainers[i].Sidecar:
		p.reportVPA(v, fix, "a policy names %s, a native sidecar, which VPA does not size", name)
	case i >= 0:
		p.reportVPA(v, fix, "a policy names %s, an init container, which VPA does not size", name)
	case v.rendered == nil || slices.Contains(v.rendered.BoundContainers, name):
		var names []string
		for _, container := range w.Template.Containers {
			names = append(names, container.Name)
		}
		format := v.wording("its bounds name container %q, which it does not have",
			"a policy names container %q, which its target does not have")
		p.reportVPA(v, suggest.Fix(name, names), format, name)
	}
}
