package checks

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// A vpa is a rendered or a hand-written VPA, as the checks see it.
type vpa struct {
	name   string
	target finding.Ref
	// spec is nil for a hand-written one that does not decode.
	spec *vpav1.VerticalPodAutoscalerSpec
	// workload is nil if the target is not in the input.
	workload *kube.Workload
	// subject is what findings are about: the workload, or else the hand-written VPA.
	subject *kube.Object
	// rendered is nil for a hand-written one.
	rendered *Workload
	// faults has what is wrong in a hand-written spec.
	faults []policy.Fault
}

// collectVPAs lists the rendered ones, then the hand-written ones.
func (in *Input) collectVPAs() {
	for _, w := range in.Rendered {
		in.vpas = append(in.vpas, &vpa{
			name:     w.Rendered.Name,
			target:   w.Ref,
			spec:     &w.Rendered.Spec,
			workload: w.Workload,
			subject:  w.Object,
			rendered: w,
		})
	}
	for _, o := range in.Kept {
		if o.IsManagedVPA() {
			continue
		}
		v := &vpa{name: o.Name, subject: o}
		v.target, v.workload = in.Graph.TargetOf(o)
		v.spec, v.faults = policy.Read(o.VPA.Spec)
		in.vpas = append(in.vpas, v)
	}
	for _, v := range in.vpas {
		if v.spec != nil && v.workload != nil && in.findsPods(v) {
			in.withPods = append(in.withPods, v)
		}
	}
}

// findsPods reports whether VPA will find the pods of a target.
// If not, one check says so, and further findings about those pods would mislead.
func (in *Input) findsPods(v *vpa) bool {
	cause, _ := in.whyUnscalable(v.target)
	return cause == "" && kube.WhyMisread(v.target) == "" &&
		in.Graph.ScalableOwner(v.workload) == nil && !v.workload.HasNoSelector()
}

// wording picks one of two texts, by whether the VPA is rendered or hand-written.
func (v *vpa) wording(rendered, handWritten string) string {
	if v.rendered != nil {
		return rendered
	}
	return handWritten
}

// minAllowedFix says how to give one container a minAllowed.
func (v *vpa) minAllowedFix(container string, name corev1.ResourceName, amount admission.Amount) string {
	switch {
	case v.rendered != nil:
		return fmt.Sprintf("put %s/%s=%s into vpagen.dev/min-allowed", container, name, amount.Text(name))
	case policy.For(v.spec, container).ContainerName == policy.AllContainers:
		// A container's own policy replaces "*" entirely, so it has to start as a copy.
		return fmt.Sprintf(`copy the policy "*" for container %s, and set its minAllowed.%s to %s`,
			container, name, amount.Text(name))
	}
	return fmt.Sprintf("set minAllowed.%s to %s for container %s", name, amount.Text(name), container)
}

func (v *vpa) mode() vpav1.UpdateMode { return policy.ModeOf(v.spec) }

func (v *vpa) updatesPods() bool { return v.mode() != vpav1.UpdateModeOff }

func (v *vpa) evicts() bool {
	return v.mode() == vpav1.UpdateModeRecreate || v.mode() == vpav1.UpdateModeInPlaceOrRecreate
}

// minReplicas returns how many pods the updater wants to see before it touches one.
func (v *vpa) minReplicas() int {
	const updaterDefault = 2
	if v.spec.UpdatePolicy == nil {
		return updaterDefault
	}
	return int(ptr.Deref(v.spec.UpdatePolicy.MinReplicas, updaterDefault))
}

// hasTooFewPods reports whether the updater is known to leave the running pods alone.
func (v *vpa) hasTooFewPods() bool {
	pods := max(replicas(v.workload), v.workload.Pods.Parallelism)
	return (pods > 0 && pods < v.minReplicas()) || isStopped(v.workload)
}

func isStopped(w *kube.Workload) bool {
	return len(w.Scalers) == 0 && w.Pods.Replicas != nil && *w.Pods.Replicas == 0
}

// replicas returns the fewest pods that a workload runs. It is zero if that is unknown, or if it may run none.
func replicas(w *kube.Workload) int {
	switch kind, builtin := kube.BuiltinKind(w.GroupKind()); {
	case builtin && !kind.Replicated:
		return 0
	case len(w.Scalers) > 0:
		return w.Scalers[0].Scaler.MinReplicas
	case w.Pods.Replicas != nil:
		return *w.Pods.Replicas
	case builtin && w.Template != nil:
		return 1
	}
	return 0
}

func containersOf(w *kube.Workload) []kube.Container {
	if w.Template == nil {
		return nil
	}
	return w.Template.Containers
}
