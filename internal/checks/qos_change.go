package checks

import (
	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
)

// QoSChange is exported for the fit that prevents it.
var QoSChange = Check{
	Name:    "qos-change",
	Default: finding.Warning,
	When: "The pods are Guaranteed, and `controlledValues: RequestsOnly` lets a request fall below its limit. " +
		"Or the mode resizes in place, " +
		"and even the smallest recommendation changes the pods' QoS class, as it does for a pod with no requests.",
	Why: "A Burstable pod is evicted sooner from a full node, and gets no exclusive cpus. " +
		"And a resize in place may not change the class: " +
		"InPlaceOrRecreate evicts the pod instead, and InPlace never resizes it.",
	Fix: "For Guaranteed pods, use `controlledValues: RequestsAndLimits`, " +
		"with a `minAllowed` that keeps the limits from falling. " +
		"For pods with no requests, set some.",
	run: func(p *pass) {
		mayChangeClass := func(v *vpa) bool {
			return v.updatesPods() && (len(p.RangesOf(v.workload)) > 0 || !staysBurstable(v.workload))
		}
		for f := range p.forecasts(mayChangeClass) {
			consequence := qosConsequences[f.mode()]
			if f.hasTooFewPods() {
				consequence = ""
			}
			before := f.written.QoS()
			if before != corev1.PodQOSGuaranteed && consequence == "" {
				continue
			}
			if after := f.Smallest(f.written).QoS(); after != before {
				p.reportVPA(f.vpa, qosFix(f.vpa, before), "%s pods are %s and VPA makes them %s%s",
					f.wording("its", "its target's"), before, after, consequence)
			}
		}
	},
}

// staysBurstable spares most workloads a forecast. With no LimitRange, VPA adds no limit and removes no request,
// so a pod that has a request and lacks a limit is Burstable both before and after.
func staysBurstable(w *kube.Workload) bool {
	var hasRequest, lacksLimit bool
	for _, c := range containersOf(w) {
		for _, name := range kube.Resources {
			hasRequest = hasRequest || admission.Read(name, c.Requests) > 0
			lacksLimit = lacksLimit || c.Limits.Text(name) == ""
		}
	}
	return hasRequest && lacksLimit
}

var qosConsequences = map[vpav1.UpdateMode]string{
	vpav1.UpdateModeInPlaceOrRecreate: ", which no resize in place may do, so it evicts each one",
	vpav1.UpdateModeInPlace:           ", which no resize in place may do, so running pods are never resized",
}

func qosFix(v *vpa, before corev1.PodQOSClass) string {
	switch before {
	case corev1.PodQOSGuaranteed:
		return v.wording("use a profile with", "set") +
			" controlledValues: RequestsAndLimits, and minAllowed at today's sizes"
	case corev1.PodQOSBestEffort:
		return "give a container a request"
	}
	return "raise a limit above what VPA will request"
}
