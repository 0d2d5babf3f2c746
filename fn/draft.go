package fn

import (
	"maps"
	"reflect"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/profiles"
)

// A draft is a profile's spec on its way to becoming one workload's.
type draft struct {
	workload *workload
	profile  *profiles.Profile
	spec     vpav1.VerticalPodAutoscalerSpec
	entries  []*entry
	// notes has the origin of each path that is no longer as the profile has it.
	notes map[string]note
}

// An entry is a container policy whose bounds may still be percentages.
type entry struct {
	vpav1.ContainerResourcePolicy
	percents map[boundKey]float64
	// derived is true when the entry is a copy of "*" that the profile does not have.
	derived bool
}

func (d *draft) find(container string) *entry {
	for _, e := range d.entries {
		if e.ContainerName == container {
			return e
		}
	}
	return nil
}

// own returns a container's own entry. VPA reads no setting of "*" for a
// container that has one, so a new entry starts as a copy of "*".
func (d *draft) own(container string) *entry {
	if e := d.find(container); e != nil {
		return e
	}
	e := &entry{derived: true}
	if everyone := d.find(policy.Everyone); everyone != nil {
		e.ContainerResourcePolicy, e.percents = *everyone.DeepCopy(), maps.Clone(everyone.percents)
	}
	e.ContainerName = container
	d.entries = append(d.entries, e)
	return e
}

// effective returns the policy that holds for a container so far.
func (d *draft) effective(container string) *vpav1.ContainerResourcePolicy {
	for _, name := range []string{container, policy.Everyone} {
		if e := d.find(name); e != nil {
			return &e.ContainerResourcePolicy
		}
	}
	return &vpav1.ContainerResourcePolicy{}
}

func (d *draft) override(changes overrides) {
	d.setMode(changes.mode)
	d.overrideBounds(changes.low, false, keys.MinAllowed)
	d.overrideBounds(changes.high, true, keys.MaxAllowed)
	for _, container := range changes.excluded {
		d.turnOff(d.own(container), byAnnotation(keys.ExcludeContainers))
	}
}

func (d *draft) turnOff(e *entry, origin note) {
	*e = entry{ContainerResourcePolicy: vpav1.ContainerResourcePolicy{ContainerName: e.ContainerName, Mode: new(vpav1.ContainerScalingModeOff)}}
	d.note(policy.Path(e.ContainerName)+".mode", origin)
}

// finish returns the spec, without the entries that say nothing.
func (d *draft) finish() vpav1.VerticalPodAutoscalerSpec {
	for _, e := range d.entries {
		if len(e.MinAllowed) == 0 {
			e.MinAllowed = nil
		}
		if len(e.MaxAllowed) == 0 {
			e.MaxAllowed = nil
		}
	}
	var policies []vpav1.ContainerResourcePolicy
	for _, e := range d.entries {
		if !d.isRedundant(e) {
			policies = append(policies, e.ContainerResourcePolicy)
		}
	}
	if d.spec.ResourcePolicy = nil; len(policies) > 0 {
		d.spec.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: policies}
	}
	return d.spec
}

func (d *draft) isRedundant(e *entry) bool {
	var fallback vpav1.ContainerResourcePolicy
	if e.ContainerName != policy.Everyone {
		if !e.derived || slices.Contains(d.workload.BoundContainers, e.ContainerName) {
			return false
		}
		fallback = *d.effective(policy.Everyone)
	}
	fallback.ContainerName = e.ContainerName
	return reflect.DeepEqual(e.ContainerResourcePolicy, fallback)
}
