package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var limitFalls = Check{
	Name:    "limit-falls",
	Default: finding.Warning,
	When:    "`controlledValues` is RequestsAndLimits, which is VPA's default, and VPA may lower a container's limit.",
	Why: "VPA scales a limit with its request, and a request follows the usual load. " +
		"A small cpu limit slows a start until its probe kills it, " +
		"and a small memory limit turns the next peak into an OOM kill.",
	Fix: "Set `controlledValues: RequestsOnly`, or a `minAllowed` at today's request, " +
		"which also keeps a pod Guaranteed.",
	run: func(p *pass) {
		for f := range p.forecasts(movesLimits) {
			for i, smallest := range f.lowest().Containers {
				reportFall(p, f, f.written.Containers[i], smallest)
			}
		}
	},
}

// lowest is the pod at its minAllowed, which holds whatever the recommender's flags are, or else at the default floor.
func (f forecast) lowest() admission.Pod {
	idle := f.Idle(f.written)
	return f.Resize(f.written, func(container string, name corev1.ResourceName) admission.Amount {
		low, _ := f.bounds(container, name)
		return cmp.Or(low, idle(container, name))
	})
}

func movesLimits(v *vpa) bool {
	return v.updatesPods() && slices.ContainsFunc(containersOf(v.workload), func(c kube.Container) bool {
		entry := policy.For(v.spec, c.Name)
		return !policy.KeepsLimits(entry) && !policy.IsOff(entry)
	})
}

func reportFall(p *pass, f forecast, written, smallest admission.Container) {
	var falls, floors []string
	for _, name := range kube.Resources {
		if was, is := written.Size(name), smallest.Size(name); is.Limit < was.Limit {
			falls = append(falls, fmt.Sprintf("%s limit from %s to %s", name, was.Limit.Text(name),
				is.Limit.Text(name)))
			floors = append(floors, fmt.Sprintf("%s=%s", name, was.Request.Text(name)))
		}
	}
	if len(falls) > 0 {
		p.reportVPA(f.vpa, f.keepLimitsFix(written.Name, floors...),
			"VPA may lower container %s's %s", written.Name, strings.Join(falls, ", and its "))
	}
}

// keepLimitsFix says how to keep limits from falling, given floors such as cpu=100m.
func (f forecast) keepLimitsFix(container string, floors ...string) string {
	fix := f.wording("put "+container+"/"+strings.Join(floors, ","+container+"/")+" into vpagen.dev/min-allowed",
		"set its minAllowed to "+strings.Join(floors, " and "))
	if f.written.QoS() != corev1.PodQOSGuaranteed {
		return "set controlledValues: RequestsOnly, or " + fix
	}
	return fix
}
