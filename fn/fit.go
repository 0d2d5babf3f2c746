package fn

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

const (
	controlledValues = ".controlledValues"
	insistOnMode     = "to insist, annotate it with vpagen.dev/update-mode"
)

// A fitter adapts what a draft has from a built-in profile to its workload. It changes nothing that a user wrote.
type fitter struct {
	*draft
	input  *checks.Input
	ranges admission.Ranges
	// written is the pod as it would be with no VPA.
	written admission.Pod
	fits    []checks.Fit
}

// fit keeps a built-in profile from doing any harm that a check knows of.
func (d *draft) fit(input *checks.Input) {
	inheritsValues := d.profile.Inherits(policy.Path(policy.AllContainers) + controlledValues)
	if policy.ModeOf(&d.spec) == vpav1.UpdateModeOff || !inheritsValues && !d.inheritsMode() {
		return
	}
	f := &fitter{draft: d, input: input, ranges: input.RangesOf(d.workload.Workload.Workload)}
	if f.mayHarmSizes() {
		entries, origins := cloneEntries(d.entries), maps.Clone(d.origins)
		if harm, isUnsafe := f.fitSizes(); isUnsafe {
			// The policies stay whole, so that the VPA still recommends all it was meant to.
			d.entries, d.origins, f.fits = entries, origins, nil
			f.changeMode(vpav1.UpdateModeOff, harm)
		}
	}
	if harm, found := input.HarmfulEviction(d.workload.Workload.Workload, &d.spec); found {
		f.changeMode(vpav1.UpdateModeInitial, harm)
	}
	d.workload.Fits = f.fits
}

func (d *draft) inheritsMode() bool {
	return d.profile.Inherits(modePath) && d.origins[modePath].annotation == ""
}

func cloneEntries(entries []*entry) (clones []*entry) {
	for _, e := range entries {
		clones = append(clones, &entry{*e.DeepCopy(), e.percents, e.derived})
	}
	return clones
}

func fittedFor(check string) origin {
	return origin{text: "fitted to the workload, against " + check, fitted: true}
}

// changeMode leaves a mode that the user wrote. The check then reports the harm.
func (f *fitter) changeMode(mode vpav1.UpdateMode, fit checks.Fit) {
	if f.inheritsMode() {
		f.spec.UpdatePolicy.UpdateMode = &mode
		f.setOrigin(modePath, fittedFor(fit.Check))
		fit.Done, fit.Otherwise = "the VPA is rendered "+string(mode), fit.Otherwise+insistOnMode
		f.fits = append(f.fits, fit)
	}
}

// mayHarmSizes spares most workloads a forecast.
func (f *fitter) mayHarmSizes() bool {
	template := f.workload.Template
	if template == nil || len(template.Containers) == 0 {
		return false
	}
	hasHeap := func(c kube.Container) bool { return f.heapOf(c.Name).Bytes > 0 }
	return len(f.ranges) > 0 || template.HasPodResources || hasAllLimits(template) ||
		slices.ContainsFunc(template.Containers, hasHeap)
}

func hasAllLimits(template *kube.Template) bool {
	return !slices.ContainsFunc(template.AllContainers(), func(c *kube.Container) bool {
		return c.Limits.CPU == "" || c.Limits.Memory == ""
	})
}

func (f *fitter) heapOf(container string) kube.Heap {
	return f.input.Graph.Heap(f.workload.Workload.Workload, container)
}

// fitSizes returns the harm that is left, if there is no safe form.
func (f *fitter) fitSizes() (harm checks.Fit, isUnsafe bool) {
	template := f.workload.Template
	f.written = admission.NewPod(template, f.ranges)
	switch {
	case template.HasPodResources:
		return checks.Fit{
			Check: checks.PodResources.Name, Otherwise: "move them to the containers, or ",
			Harm: "it has pod-level resources, past which VPA may size its containers",
		}, true
	case template.HasPlaceholder() && mayBeGuaranteed(template) && f.inheritsValues(template.Containers[0].Name):
		return checks.Fit{Check: checks.QoSChange.Name,
			Harm: "its pods may be Guaranteed, and a placeholder hides their size"}, true
	case template.HasPlaceholder():
		f.coverHeaps()
		return harm, false
	case f.written.QoS() == corev1.PodQOSGuaranteed && !f.stayGuaranteed():
		return checks.Fit{
			Check: checks.QoSChange.Name, Otherwise: "let the bounds start from today's size, or ",
			Harm: "its pods are Guaranteed, and under its own bounds they stay so only if a limit falls",
		}, true
	}
	f.coverHeaps()
	f.stayInRanges()
	f.stayBurstable()
	return f.harmLeft()
}

func mayBeGuaranteed(template *kube.Template) bool {
	return hasAllLimits(template) && !slices.ContainsFunc(template.AllContainers(), func(c *kube.Container) bool {
		return slices.ContainsFunc(kube.Resources, func(name corev1.ResourceName) bool {
			request, limit := admission.Read(name, c.Requests), admission.Read(name, c.Limits)
			return request > 0 && limit > 0 && request != limit
		})
	})
}

// inheritsValues reports whether a container's controlledValues came from a built-in profile.
func (f *fitter) inheritsValues(container string) bool {
	e := f.findEntry(container)
	return (e == nil || e.derived) && f.profile.Inherits(policy.Path(policy.AllContainers)+controlledValues)
}

// isFree reports whether a fit may set a bound: the user wrote neither it, nor a policy for that container.
func (f *fitter) isFree(container string, key boundKey) bool {
	if e := f.findEntry(container); e != nil && !e.derived {
		return false
	}
	e := &entry{ContainerResourcePolicy: *f.effectivePolicy(container)}
	_, isSet := (*e.amounts(key))[key.resource]
	return !isSet || f.origins[e.path(key)].fitted
}

// bound returns a container's minAllowed or maxAllowed, or zero.
func (f *fitter) bound(container string, key boundKey) admission.Amount {
	e := &entry{ContainerResourcePolicy: *f.effectivePolicy(container)}
	return admission.AmountOf(key.resource, (*e.amounts(key))[key.resource])
}

// narrow moves a bound inward to an amount, and reports whether the bound is then there, or beyond.
// It leaves one that a user wrote, and never crosses the opposite one.
func (f *fitter) narrow(container string, key boundKey, amount admission.Amount, check checks.Check) bool {
	isInside := func(one, other admission.Amount) bool { return one == other || (one < other) == key.max }
	switch now, opposite := f.bound(container, key), f.bound(container, key.opposite()); {
	case !policy.Controls(f.effectivePolicy(container), key.resource), now > 0 && isInside(now, amount):
		return true
	case amount <= 0, !f.isFree(container, key), opposite > 0 && !isInside(opposite, amount):
		return false
	}
	e := f.ensureEntry(container)
	e.setAmount(key, amount.Quantity(key.resource))
	f.setOrigin(e.path(key), fittedFor(check.Name))
	return true
}

// resizer forecasts the draft as it now is.
func (f *fitter) resizer() admission.Resizer {
	spec := f.spec
	spec.ResourcePolicy = &vpav1.PodResourcePolicy{}
	for _, e := range f.entries {
		spec.ResourcePolicy.ContainerPolicies = append(spec.ResourcePolicy.ContainerPolicies, e.ContainerResourcePolicy)
	}
	return admission.Resizer{Spec: &spec, Ranges: f.ranges}
}
