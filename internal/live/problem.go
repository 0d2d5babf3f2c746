package live

import (
	"cmp"
	"fmt"
	"strings"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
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
	CappedByLimit     Reason = "capped-by-limit"
)

// Problem says why a VPA is not working, and what to do.
type Problem struct {
	Reason  Reason
	Message string
}

func (v *VPA) add(reason Reason, format string, args ...any) {
	v.Problems = append(v.Problems, Problem{reason, fmt.Sprintf(format, args...)})
}

// diagnose adds the VPA's problems. unread says why the target's requests are unknown, if they are.
// onTarget has all VPAs on the target, and owner is the object that should be the target instead, if any.
func (v *VPA) diagnose(unread string, onTarget []*kube.Object, owner *finding.Ref) {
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
		v.add(Duplicate, "%s the same target, and at most one of them acts; keep one", v.describeRivals(onTarget))
	}
	if keys.WantsPause(v.Annotations) && v.Mode == string(vpav1.UpdateModeOff) {
		v.add(Paused, "it is held at Off; to end that, run vpactl resume %s/%s -n %s",
			v.Target.Kind, v.Target.Name, v.Namespace)
	}
	if !v.diagnoseTarget(owner) {
		v.diagnoseStatus()
	}
	v.diagnoseLimits()
}

// diagnoseTarget adds a problem if the target itself shows why VPA finds no pods, and reports whether it did.
// Such a message is more precise than the one in the VPA's status.
func (v *VPA) diagnoseTarget(owner *finding.Ref) bool {
	// A dump has no CRD to tell whether the owner can be scaled. The recommender knows, and says so only in a message.
	refusal, _ := v.condition(vpav1.ConfigUnsupported)
	hasParent := strings.Contains(refusal, "has a parent controller")
	if owner == nil && v.Workload != nil && hasParent {
		owner = v.Workload.Controller
	}
	switch {
	case kube.WhyMisread(v.Target) != "":
		v.add(ConfigUnsupported, "%s; correct targetRef, or remove the VPA", kube.WhyMisread(v.Target))
	case owner != nil:
		cause, fix := kube.ExplainOwned(v.Target, *owner)
		v.add(ConfigUnsupported, "%s; %s", cause, fix)
	case v.Workload != nil && v.Workload.HasNoSelector():
		cause, fix := kube.ExplainNoSelector(v.Target)
		if len(v.Containers) == 0 {
			v.add(NoRecommendation, "%s; %s", cause, fix)
		} else {
			v.add(NoPods, "%s; %s", cause, fix)
		}
	default:
		return false
	}
	return true
}

// diagnoseLimits finds the targets that an acting VPA cannot apply.
func (v *VPA) diagnoseLimits() {
	if v.Workload == nil || v.Mode == string(vpav1.UpdateModeOff) {
		return
	}
	for _, c := range v.Containers {
		container := v.Workload.Template.Container(c.Container)
		if container == nil || !policy.KeepsLimits(policy.For(&v.typed.Spec, c.Container)) {
			continue
		}
		for _, name := range kube.Resources {
			r := c.For(name)
			limit, _ := container.Limits.Get(name)
			if r != nil && !limit.IsZero() && r.Target > evidence.Units(name, limit) {
				v.add(CappedByLimit, "the %s limit %s of container %s caps its request below the target %s; "+
					"raise the limit",
					name, &limit, c.Container, evidence.Text(name, r.Target))
			}
		}
	}
}

// describeRivals starts a sentence about the other VPAs on the target, as in "web has".
func (v *VPA) describeRivals(onTarget []*kube.Object) string {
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
	if message, refused := v.condition(vpav1.ConfigUnsupported); refused {
		v.add(ConfigUnsupported, "the recommender refuses it: %s", cmp.Or(message, "it gives no reason"))
		return
	}
	_, hasNoPods := v.condition(vpav1.NoPodsMatched)
	isCronJob := v.Target.Kind == "CronJob"
	// Between its runs a CronJob has no pods, and nothing is wrong.
	if hasNoPods && !isCronJob {
		v.add(NoPods, "no pods match, so it learns nothing new; check that the target runs")
	}
	switch {
	case len(v.Containers) > 0:
	case isCronJob && hasNoPods:
		v.add(NoRecommendation, "no recommendation yet; wait for the CronJob to run")
	case hasNoPods:
		v.add(NoRecommendation, "no recommendation yet; it needs a running pod")
	default:
		v.add(NoRecommendation,
			"no recommendation yet; if that lasts, check that VPA's recommender and the metrics API are up")
	}
}
