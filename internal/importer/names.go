package importer

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// uniqueNames gives each spec the shortest of its name choices that no other spec or profile has.
func uniqueNames(specs []*vpav1.VerticalPodAutoscalerSpec, used map[string]bool) []string {
	choices := make([][]string, len(specs))
	specsByName := map[string]int{}
	for i, spec := range specs {
		choices[i] = nameChoices(policy.Canonical(spec))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(choices[i]))) {
			specsByName[name]++
		}
	}
	names := make([]string, len(specs))
	for i := range specs {
		valid := slices.DeleteFunc(choices[i], func(name string) bool {
			return len(validation.IsValidLabelValue(name+"-9999")) > 0 // leave room for a numeric suffix
		})
		unique := slices.IndexFunc(valid, func(name string) bool { return specsByName[name] == 1 && !used[name] })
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
	vpav1.UpdateModeOff:               "observe",
	vpav1.UpdateModeInitial:           "initial",
	vpav1.UpdateModeRecreate:          "recreate",
	vpav1.UpdateModeInPlaceOrRecreate: "in-place",
	vpav1.UpdateModeInPlace:           "in-place-only",
}

// nameChoices returns names for a canonical spec, each more exact than the last:
// recreate-memory-bounded, recreate-memory-max-2Gi.
func nameChoices(spec *vpav1.VerticalPodAutoscalerSpec) []string {
	primary := policy.For(spec, policy.AllContainers)
	var named, excluded []string
	for _, entry := range policy.Entries(spec) {
		switch {
		case entry.ContainerName == policy.AllContainers:
		case policy.IsOff(&entry):
			excluded = append(excluded, "not", entry.ContainerName)
		default:
			// If there is no policy for all containers, the first container's describes the spec best.
			if primary.ContainerName == "" || policy.IsOff(primary) {
				primary = &entry
			}
			named = append(named, entry.ContainerName)
		}
	}
	prefix := []string{modeWords[policy.ModeOf(spec)]}
	if controlled := policy.Controlled(primary); len(controlled) == 1 {
		prefix = append(prefix, string(controlled[0]))
	}
	if policy.KeepsLimits(primary) {
		prefix = append(prefix, "requests")
	} else if policy.ModeOf(spec) == vpav1.UpdateModeInitial && len(policy.Entries(spec)) == 0 {
		prefix = append(prefix, "limits") // the built-in initial leaves them alone
	}
	low, high := boundWords("min", primary.MinAllowed), boundWords("max", primary.MaxAllowed)
	var bounded []string
	if len(low)+len(high) > 0 {
		bounded = []string{"bounded"}
	}
	name := func(parts ...[]string) string {
		return strings.Join(slices.Concat(prefix, slices.Concat(parts...)), "-")
	}
	rest := slices.Concat(named, excluded, updateWords(spec))
	oneBound := high
	if len(high) == 0 {
		oneBound = low
	}
	return []string{name(bounded), name(oneBound), name(low, high), name(oneBound, rest), name(low, high, rest)}
}

func boundWords(side string, bounds corev1.ResourceList) (words []string) {
	for _, name := range kube.Resources {
		amount, found := bounds[name]
		if !found {
			continue
		}
		word := amount.String()
		if name == corev1.ResourceCPU && amount.MilliValue()%1000 == 0 {
			word += "cpu" // whole cores have no unit
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return nil
	}
	return append([]string{side}, words...)
}

func updateWords(spec *vpav1.VerticalPodAutoscalerSpec) (words []string) {
	if replicas := spec.UpdatePolicy.MinReplicas; replicas != nil && *replicas > 0 {
		words = append(words, "min-replicas", strconv.Itoa(int(*replicas)))
	}
	if spec.StartupBoost != nil {
		words = append(words, "boosted")
	}
	for _, recommender := range spec.Recommenders {
		words = append(words, "by", recommender.Name)
	}
	return words
}
