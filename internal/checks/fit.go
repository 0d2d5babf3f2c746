package checks

import (
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
)

// A Fit is what rendering did to a built-in profile, so that it does not do the harm of a check.
type Fit struct {
	Check string
	// Harm is what would have happened, Done what was done, and Otherwise how to choose something else.
	Harm, Done, Otherwise string
}

func (p *pass) reportFits() {
	for _, w := range p.Rendered {
		for _, fit := range w.Fits {
			if fit.Check == p.check.Name {
				found := p.report(w.Object, fit.Otherwise, "%s, so %s", fit.Harm, fit.Done)
				found.IsMended = *w.Rendered.Spec.UpdatePolicy.UpdateMode != vpav1.UpdateModeOff
			}
		}
	}
}

// HarmfulEviction returns the fit, but for what is done, of a spec that would evict pods which it must not.
func (in *Input) HarmfulEviction(w *kube.Workload, spec *vpav1.VerticalPodAutoscalerSpec) (fit Fit, found bool) {
	v := &vpa{target: w.Ref, spec: spec, workload: w}
	switch {
	case v.evictsJob():
		fit = Fit{Check: JobEviction.Name, Harm: v.jobHarm()}
	case in.evictsAllAtOnce(v):
		fit = Fit{Check: UnbudgetedEviction.Name, Harm: v.unbudgetedHarm(), Otherwise: addBudget + ", or "}
	}
	return fit, fit.Check != ""
}
