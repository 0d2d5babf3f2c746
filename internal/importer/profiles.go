package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/profiles"
)

// assignProfiles gives candidates that mean the same one profile: one of the config's if that fits, or else a new one.
// It returns the new ones by name.
func assignProfiles(config *profiles.Config, taken []*candidate) *yaml.Node {
	names, used := map[string]string{}, map[string]bool{}
	for _, p := range config.Profiles() {
		used[p.Name] = true
		if fixed := fixedMeaning(p); names[fixed] == "" {
			names[fixed] = p.Name
		}
	}
	var specs []*vpav1.VerticalPodAutoscalerSpec
	for _, c := range slices.SortedFunc(slices.Values(taken), byTarget) {
		if _, known := names[meaning(c.spec)]; !known {
			names[meaning(c.spec)], specs = "", append(specs, c.spec)
		}
	}
	added := yaml.Map()
	for i, name := range nameAll(specs, used) {
		names[meaning(specs[i])] = name
		yaml.Set(added, name, profileOf(specs[i]))
	}
	for _, c := range taken {
		c.profile = names[meaning(c.spec)]
		if c.optIn == nil {
			continue
		}
		if chosen, err := config.Profile(c.optIn.profile); err == nil && fixedMeaning(chosen) == meaning(c.spec) {
			c.profile = c.optIn.profile
		}
	}
	return added
}

// fixedMeaning is empty for a profile that renders differently for each workload, or with a warning.
func fixedMeaning(p *profiles.Profile) string {
	if len(p.Percentages) > 0 || p.Spec.UpdatePolicy == nil || p.Spec.UpdatePolicy.UpdateMode == nil {
		return ""
	}
	return meaning(&p.Spec)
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

// nameAll gives each spec the shortest of its names that fits no other.
func nameAll(specs []*vpav1.VerticalPodAutoscalerSpec, used map[string]bool) []string {
	choices, fits := make([][]string, len(specs)), map[string]int{}
	for i, spec := range specs {
		choices[i] = namesFor(policy.Canonical(spec))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(choices[i]))) {
			fits[name]++
		}
	}
	names := make([]string, len(specs))
	for i := range specs {
		// The length leaves room for a number.
		valid := slices.DeleteFunc(choices[i], func(name string) bool { return len(validation.IsValidLabelValue(name+"-9999")) > 0 })
		unique := slices.IndexFunc(valid, func(name string) bool { return fits[name] == 1 && !used[name] })
		if unique < 0 {
			unique = len(valid) - 1
		}
		names[i] = valid[unique]
		for n := 2; used[names[i]]; n++ {
			names[i] = valid[unique] + "-" + strconv.Itoa(n)
		}
		used[names[i]] = true
	}
	return names
}

var modeWords = map[vpav1.UpdateMode]string{
	vpav1.UpdateModeOff: "observe", vpav1.UpdateModeInitial: "initial", vpav1.UpdateModeRecreate: "recreate",
	vpav1.UpdateModeInPlaceOrRecreate: "in-place", vpav1.UpdateModeInPlace: "in-place-only",
}

// namesFor returns names for a canonical spec, each more exact than the last: recreate-memory-bounded, recreate-memory-max-2Gi.
func namesFor(spec *vpav1.VerticalPodAutoscalerSpec) []string {
	main := policy.For(spec, policy.Everyone)
	var named, excluded []string
	for _, entry := range policy.Entries(spec) {
		switch {
		case entry.ContainerName == policy.Everyone:
		case policy.IsOff(&entry):
			excluded = append(excluded, "not", entry.ContainerName)
		default:
			// With no settings for all containers, those of the first say most.
			if main.ContainerName == "" || policy.IsOff(main) {
				main = &entry
			}
			named = append(named, entry.ContainerName)
		}
	}
	what := []string{modeWords[policy.ModeOf(spec)]}
	if controlled := policy.Controlled(main); len(controlled) == 1 {
		what = append(what, string(controlled[0]))
	}
	if policy.KeepsLimits(main) {
		what = append(what, "requests")
	}
	low, high := boundWords("min", main.MinAllowed), boundWords("max", main.MaxAllowed)
	var bounded []string
	if len(low)+len(high) > 0 {
		bounded = []string{"bounded"}
	}
	name := func(parts ...[]string) string { return strings.Join(slices.Concat(what, slices.Concat(parts...)), "-") }
	rest, oneBound := slices.Concat(named, excluded, updateWords(spec)), high
	if len(high) == 0 {
		oneBound = low
	}
	return []string{name(bounded), name(oneBound), name(low, high), name(oneBound, rest), name(low, high, rest)}
}

func boundWords(side string, bounds corev1.ResourceList) (words []string) {
	for _, name := range kube.Resources {
		if amount, found := bounds[name]; found && name == corev1.ResourceCPU && amount.MilliValue()%1000 == 0 {
			words = append(words, amount.String()+"cpu")
		} else if found {
			words = append(words, amount.String())
		}
	}
	if len(words) == 0 {
		return nil
	}
	return append([]string{side}, words...)
}

func updateWords(spec *vpav1.VerticalPodAutoscalerSpec) (words []string) {
	if replicas := *cmp.Or(spec.UpdatePolicy.MinReplicas, new(int32)); replicas > 0 {
		words = append(words, "min-replicas", strconv.Itoa(int(replicas)))
	}
	if spec.StartupBoost != nil {
		words = append(words, "boosted")
	}
	for _, recommender := range spec.Recommenders {
		words = append(words, "by", recommender.Name)
	}
	return words
}
