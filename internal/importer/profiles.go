package importer

import (
	"cmp"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// assignProfiles gives equivalent candidates one profile: one of the config's if that matches, or else a new one.
// It returns the new ones by name.
func assignProfiles(config *profiles.Config, taken []*candidate) *yaml.Node {
	nameByKey := map[string]string{}
	used := map[string]bool{}
	for _, p := range config.Profiles() {
		used[p.Name] = true
		key := profileKey(p)
		nameByKey[key] = cmp.Or(nameByKey[key], p.Name)
		if !p.MayBeFitted() {
			nameByKey[key+asWritten] = cmp.Or(nameByKey[key+asWritten], p.Name)
		}
	}
	var newSpecs []*vpav1.VerticalPodAutoscalerSpec
	for _, c := range slices.SortedFunc(slices.Values(taken), compareTargets) {
		if _, known := nameByKey[c.profileKey()]; !known {
			// It is named below, once all new specs are known.
			nameByKey[c.profileKey()], nameByKey[specKey(c.spec)+asWritten] = "", ""
			newSpecs = append(newSpecs, c.spec)
		}
	}
	added := yaml.Map()
	for i, name := range uniqueNames(newSpecs, used) {
		key := specKey(newSpecs[i])
		nameByKey[key], nameByKey[key+asWritten] = cmp.Or(nameByKey[key], name), name
		yaml.Set(added, name, profileOf(newSpecs[i]))
	}
	for _, c := range taken {
		c.profile = nameByKey[c.profileKey()]
		if c.optInMatches(config) && !c.wouldBeFitted {
			c.profile = c.optIn.profile
		}
	}
	return added
}

// asWritten ends the key of a profile that is never fitted to a workload.
const asWritten = " as written"

func (c *candidate) profileKey() string {
	if c.wouldBeFitted {
		return specKey(c.spec) + asWritten
	}
	return specKey(c.spec)
}

// profileKey returns the specKey of what a profile renders.
// It is empty for a profile that renders differently for each workload, or with a warning.
func profileKey(p *profiles.Profile) string {
	if len(p.Percentages) > 0 || p.Spec.UpdatePolicy == nil || p.Spec.UpdatePolicy.UpdateMode == nil {
		return ""
	}
	return specKey(&p.Spec)
}

// profileOf keeps the author's spelling, so that adopting the VPA changes as little as it can.
func profileOf(written *vpav1.VerticalPodAutoscalerSpec) *yaml.Node {
	spec := written.DeepCopy()
	spec.UpdatePolicy = policy.Canonical(written).UpdatePolicy
	profile, _ := yaml.From(spec) // cannot fail on a VPA
	yaml.Delete(profile, "targetRef")
	for _, entry := range yaml.Elements(profile, "resourcePolicy", "containerPolicies") {
		for _, key := range []string{"minAllowed", "maxAllowed", "controlledResources"} {
			if n := yaml.Get(entry, key); n != nil {
				n.Style = yaml.FlowStyle
			}
		}
	}
	return profile
}
