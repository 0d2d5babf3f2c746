package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var missingRequest = Check{
	Name:    "missing-request",
	Default: finding.Warning,
	When: "A bound is a percentage, and the container has no request to take it from. " +
		"A limit counts, since Kubernetes uses it as the request.",
	Why: "The bound is left out, so the VPA is less bounded than its profile promises.",
	Fix: "Give the container a request, " +
		"or set an absolute bound with `vpagen.dev/min-allowed` or `vpagen.dev/max-allowed`.",
	run: func(p *pass) {
		for _, w := range p.Rendered {
			for _, missing := range w.MissingRequests {
				if policy.Controls(policy.For(&w.Rendered.Spec, missing.Container), missing.Resource) {
					reportMissingRequest(p, w, missing)
				}
			}
		}
	},
}

func reportMissingRequest(p *pass, w *Workload, missing MissingRequest) {
	if w.Template == nil {
		p.report(w.Object, "use a profile with absolute bounds",
			"its pod template is not in the input, so the percentage bounds on %s are left out", missing.Resource)
		return
	}
	p.report(w.Object, "add the request, or use an absolute bound",
		"container %s has no %s request, so the percentage bounds on it are left out",
		missing.Container, missing.Resource)
}
