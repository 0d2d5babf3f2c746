package fn

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
)

// A draft is a copy of a profile's spec that is being adapted to one workload.
type draft struct {
	workload *workload
	profile  *profiles.Profile
	spec     vpav1.VerticalPodAutoscalerSpec
	entries  []*entry
	// origins says, for each path that differs from the profile, what changed it.
	origins map[string]origin
}

// An entry is a container policy whose bounds may still be percentages.
type entry struct {
	vpav1.ContainerResourcePolicy
	percents map[boundKey]float64
	// derived is true when the entry is a copy of "*" that the profile does not have.
	derived bool
}

// newDraft starts from a copy of the profile's spec.
func newDraft(w *workload, profile *profiles.Profile) *draft {
	d := &draft{workload: w, profile: profile, spec: *profile.Spec.DeepCopy()}
	d.spec.UpdatePolicy = cmp.Or(d.spec.UpdatePolicy, &vpav1.PodUpdatePolicy{})
	for _, written := range policy.Entries(&d.spec) {
		d.entries = append(d.entries, &entry{ContainerResourcePolicy: written})
	}
	for _, p := range profile.Percentages {
		d.findEntry(p.Container).setPercent(boundKey{p.Max, p.Resource}, p.Percent)
	}
	return d
}

func (d *draft) findEntry(container string) *entry {
	for _, e := range d.entries {
		if e.ContainerName == container {
			return e
		}
	}
	return nil
}

// ensureEntry returns a container's own entry, and adds it if there is none. VPA reads no
// setting of "*" for a container that has one, so a new entry starts as a copy of "*".
func (d *draft) ensureEntry(container string) *entry {
	if e := d.findEntry(container); e != nil {
		return e
	}
	e := &entry{derived: true}
	if everyone := d.findEntry(policy.AllContainers); everyone != nil {
		e.ContainerResourcePolicy = *everyone.DeepCopy()
		e.percents = maps.Clone(everyone.percents)
	}
	e.ContainerName = container
	d.entries = append(d.entries, e)
	return e
}

// entriesFor returns the entries to change for a container, or for all containers if the name is empty.
func (d *draft) entriesFor(container string) []*entry {
	if container != "" {
		return []*entry{d.ensureEntry(container)}
	}
	d.ensureEntry(policy.AllContainers)
	return d.entries
}

// effectivePolicy returns the policy that applies to a container so far.
func (d *draft) effectivePolicy(container string) *vpav1.ContainerResourcePolicy {
	for _, name := range []string{container, policy.AllContainers} {
		if e := d.findEntry(name); e != nil {
			return &e.ContainerResourcePolicy
		}
	}
	return &vpav1.ContainerResourcePolicy{}
}

func (d *draft) override(changes overrides) {
	d.setMode(changes.mode)
	d.overrideBounds(changes.minAllowed, false, keys.MinAllowed)
	d.overrideBounds(changes.maxAllowed, true, keys.MaxAllowed)
	for _, container := range changes.excluded {
		d.turnOff(d.ensureEntry(container), byAnnotation(keys.ExcludeContainers))
	}
}

// setMode applies an annotation's mode, which may be empty. It always leaves the mode spelled out.
func (d *draft) setMode(mode vpav1.UpdateMode) {
	switch {
	case mode != "":
		d.setOrigin(modePath, byAnnotation(keys.UpdateMode))
	case d.spec.UpdatePolicy.UpdateMode != nil:
		return
	default:
		mode = vpav1.UpdateModeRecreate
		d.setOrigin(modePath, origin{text: "VPA's default"})
		d.workload.findings = append(d.workload.findings, missingMode(d.profile))
	}
	d.spec.UpdatePolicy.UpdateMode = &mode
}

// missingMode is only a warning in autovpa's config, which renders as it does there.
func missingMode(profile *profiles.Profile) Finding {
	const format = "profile %s has no mode, and VPA's default, Recreate, evicts pods"
	f := finding.Errorf(finding.Position{File: profile.File, Line: profile.Line}, format, profile.Name)
	if profile.IsAutovpa {
		f.Severity = finding.Warning
	}
	return f.WithFix("set updatePolicy.updateMode")
}

func (d *draft) turnOff(e *entry, from origin) {
	off := vpav1.ContainerResourcePolicy{ContainerName: e.ContainerName, Mode: new(vpav1.ContainerScalingModeOff)}
	*e = entry{ContainerResourcePolicy: off}
	d.setOrigin(policy.Path(e.ContainerName)+".mode", from)
}

// finish returns the spec, without the redundant entries.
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
	d.spec.ResourcePolicy = nil
	if len(policies) > 0 {
		d.spec.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: policies}
	}
	return d.spec
}

// isRedundant reports whether an entry only repeats "*", or VPA's defaults. One that a user named always stays.
func (d *draft) isRedundant(e *entry) bool {
	var fallback vpav1.ContainerResourcePolicy
	if e.ContainerName != policy.AllContainers {
		if !e.derived || slices.Contains(d.workload.BoundContainers, e.ContainerName) {
			return false
		}
		fallback = *d.effectivePolicy(policy.AllContainers)
	}
	fallback.ContainerName = e.ContainerName
	return reflect.DeepEqual(e.ContainerResourcePolicy, fallback)
}
