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

// A vpa is one that the checks look at: a rendered one, or a hand-written one.
type vpa struct {
	name   string
	target finding.Ref
	// spec is nil for a hand-written one that does not decode.
	spec *vpav1.VerticalPodAutoscalerSpec
	// workload is nil if the target is not in the input.
	workload *kube.Workload
	// subject is what findings are about: the workload, or else the hand-written VPA.
	subject *kube.Object
	// rendered is nil for a hand-written one, and faults for a rendered one.
	rendered *Workload
	faults   []policy.Fault
}

// collectVPAs lists the rendered ones, then the hand-written ones.
func (t *Tree) collectVPAs() {
	for _, w := range t.Rendered {
		t.vpas = append(t.vpas, &vpa{
			name: w.Rendered.Name, target: w.Ref, spec: &w.Rendered.Spec, workload: w.Workload, subject: w.Object, rendered: w,
		})
	}
	for _, o := range t.Kept {
		if o.IsManagedVPA() {
			continue
		}
		v := &vpa{name: o.Name, subject: o}
		v.target, v.workload = t.Graph.TargetOf(o)
		v.spec, v.faults = policy.Read(o.VPA.Spec)
		t.vpas = append(t.vpas, v)
	}
	for _, v := range t.vpas {
		if v.spec != nil && v.workload != nil && t.findsPods(v) {
			t.working = append(t.working, v)
		}
	}
}

// findsPods is false where one finding says it all, and others about the pods would mislead.
func (t *Tree) findsPods(v *vpa) bool {
	cause, _ := t.whyUnscalable(v.target)
	return cause == "" && kube.Misread(v.target) == "" && t.Graph.RightTarget(v.workload) == nil && !v.workload.HasNoSelector()
}

// reportVPA records a finding about a VPA. That of a hand-written one is at most a warning, and its workload can silence it too.
func (p *Pass) reportVPA(v *vpa, fix, format string, args ...any) *reported {
	if v.rendered != nil {
		return p.report(v.subject, fix, format, args...)
	}
	if v.workload != nil && IsIgnored(v.workload.Object, p.check.Name) {
		return &reported{}
	}
	f := p.report(v.subject, fix, format, args...)
	f.Severity = finding.Warning
	return f
}

// choose returns the words for a rendered VPA, or those for a hand-written one.
func (v *vpa) choose(rendered, handWritten string) string {
	if v.rendered != nil {
		return rendered
	}
	return handWritten
}

// setMinimum words how to give one container a minAllowed.
func (v *vpa) setMinimum(container string, name corev1.ResourceName, amount admission.Amount) string {
	switch {
	case v.rendered != nil:
		return fmt.Sprintf("put %s/%s=%s into vpagen.dev/min-allowed", container, name, amount.Text(name))
	case policy.For(v.spec, container).ContainerName == policy.Everyone:
		// A policy of its own replaces that one entirely.
		return fmt.Sprintf(`copy the policy "*" for container %s, and set its minAllowed.%s to %s`, container, name, amount.Text(name))
	}
	return fmt.Sprintf("set minAllowed.%s to %s for container %s", name, amount.Text(name), container)
}

func (v *vpa) mode() vpav1.UpdateMode { return policy.ModeOf(v.spec) }

func (v *vpa) acts() bool { return v.mode() != vpav1.UpdateModeOff }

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
	return pods > 0 && pods < v.minReplicas() || isStopped(v.workload)
}

func isStopped(w *kube.Workload) bool {
	return len(w.Scalers) == 0 && w.Pods.Replicas != nil && *w.Pods.Replicas == 0
}

// replicas returns the fewest pods that a workload runs, or zero if that is unknown or varies from none.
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
