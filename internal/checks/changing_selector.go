package checks

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

var changingSelector = Check{
	Name:    "changing-selector",
	Default: finding.Warning,
	When: "The target is a blue-green Rollout, " +
		"or a CronJob whose pod template has a label that changes with each deploy: " +
		"`app.kubernetes.io/version` or `version`. " +
		"In an acting mode, a chart's version counts too: `helm.sh/chart` or `chart`.",
	Why: "Each release then gives VPA a selector that the earlier pods do not match, " +
		"so its [history](applying.md#history) starts again. " +
		"It recommends from minutes of usage, and an acting mode applies that.",
	Fix: "Use a canary strategy, or take the label off the pod template. " +
		"If releases are weeks apart, add `vpagen.dev/ignore: changing-selector`.",
	run: func(p *pass) {
		for _, v := range p.withPods {
			if v.workload.Pods.BlueGreen {
				p.reportVPA(v, "use a canary strategy",
					"a blue-green Rollout changes its selector at each promotion, and VPA's history starts again")
			}
			if key := releaseLabelOf(v); key != "" {
				p.reportVPA(v, "take the labels that change off its pod template",
					"VPA finds a CronJob's pods by all their labels, so its history starts again whenever %s changes",
					key)
			}
		}
	},
}

// releaseLabelOf returns the first label of a CronJob's pods that changes with each release, or "".
func releaseLabelOf(v *vpa) string {
	w, changing := v.workload, []string{"app.kubernetes.io/version", "version"}
	if v.updatesPods() {
		changing = append(changing, "helm.sh/chart", "chart")
	}
	if w.GroupKind() != kube.CronJobKind || w.Template == nil {
		return ""
	}
	for _, key := range changing {
		if w.Template.Labels[key] != "" {
			return key
		}
	}
	return ""
}
