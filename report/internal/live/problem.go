package live

import (
	"cmp"
	"fmt"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Reason names a way in which a VPA is not working.
type Reason string

// The reasons.
const (
	TargetMissing     Reason = "target-missing"
	TargetUnread      Reason = "target-unread"
	ConfigUnsupported Reason = "config-unsupported"
	Duplicate         Reason = "duplicate"
	Paused            Reason = "paused"
	NoPods            Reason = "no-pods"
	NoRecommendation  Reason = "no-recommendation"
)

// Problem says why a VPA is not working, and what to do.
type Problem struct {
	Reason  Reason
	Message string
}

func (v *VPA) add(reason Reason, format string, args ...any) {
	v.Problems = append(v.Problems, Problem{reason, fmt.Sprintf(format, args...)})
}

// diagnose takes why the target's requests are unknown, if they are, and all the VPAs on the target.
func (v *VPA) diagnose(unread string, onTarget []*kube.Object) {
	if v.Target.Name == "" {
		v.add(TargetMissing, "it has no targetRef; add one, or delete the VPA")
		return
	}
	if v.Workload == nil && unread == "" {
		// Whatever else is wrong follows from this.
		v.add(TargetMissing, "%s %s does not exist; deploy it, or remove the VPA", v.Target.Kind, v.Target.Name)
		return
	}
	if unread != "" {
		v.add(TargetUnread, "its requests are unknown: %s", unread)
	}
	if len(onTarget) > 1 {
		v.add(Duplicate, "%s the same target, and VPA does not define which one wins; keep one", v.rivals(onTarget))
	}
	if keys.IsPaused(v.Annotations) {
		v.add(Paused, "it is held at Off; to end that, run vpactl resume %s/%s -n %s", v.Target.Kind, v.Target.Name, v.Namespace)
	}
	v.diagnoseStatus()
}

func (v *VPA) rivals(onTarget []*kube.Object) string {
	rival := onTarget[0]
	if rival == v.Object {
		rival = onTarget[1]
	}
	if more := len(onTarget) - 2; more > 0 {
		return fmt.Sprintf("%s and %d more have", rival.Name, more)
	}
	return rival.Name + " has"
}

func (v *VPA) diagnoseStatus() {
	if v.is(vpav1.ConfigUnsupported) {
		v.add(ConfigUnsupported, "the recommender refuses it: %s", cmp.Or(v.conditions[vpav1.ConfigUnsupported], "it gives no reason"))
		return
	}
	isCronJob := v.Target.Kind == "CronJob"
	// Between its runs a CronJob has no pods, and nothing is wrong.
	if v.is(vpav1.NoPodsMatched) && !isCronJob {
		v.add(NoPods, "no pods match, so it learns nothing new; check that the target runs")
	}
	switch {
	case len(v.Containers) > 0:
	case isCronJob && v.is(vpav1.NoPodsMatched):
		v.add(NoRecommendation, "no recommendation yet; wait for the CronJob to run")
	case v.is(vpav1.NoPodsMatched):
		v.add(NoRecommendation, "no recommendation yet; it needs a running pod")
	default:
		v.add(NoRecommendation, "no recommendation yet; if that lasts, check that VPA's recommender and the metrics API are up")
	}
}
