package plan

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// formerToolPrefixes start the labels and annotations by which other tools claim an object, and later prune it.
var formerToolPrefixes = []string{
	keys.AutovpaPrefix, "goldilocks.fairwinds.com/", keys.FluxKustomization, "helm.toolkit.fluxcd.io/name",
	keys.ArgoInstance, keys.ArgoTrackingID, "meta.helm.sh/", "app.kubernetes.io/managed-by",
	"config.k8s.io/owning-inventory", corev1.LastAppliedConfigAnnotation,
}

func isFormerToolMetadata(key, value string) bool {
	return key == "creator" && value == "Fairwinds" || key == "source" && value == "goldilocks" ||
		slices.ContainsFunc(formerToolPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// compare describes each way in which Live differs from Send, and sets Result and NeedsPatch.
func (s *Step) compare(adopting bool) (changes []string) {
	live, result := s.Live, *s.Live
	for _, change := range s.Defaults.Drift(live.Spec, s.Send.Spec) {
		changes = append(changes, change.String())
		s.NeedsPatch = s.NeedsPatch || change.To == ""
	}
	if len(changes) > 0 {
		result.Spec, result.TargetRef, result.Mode = s.Send.Spec, s.Send.TargetRef, s.Send.Mode
	}

	dropLabel := func(key, value string) bool {
		return slices.Contains(live.Managers.OurLabels, key) ||
			adopting && (isFormerToolMetadata(key, value) || slices.Contains(live.Managers.AutovpaLabels, key))
	}
	dropAnnotation := func(key, value string) bool {
		return slices.Contains(live.Managers.OurAnnotations, key) || adopting && isFormerToolMetadata(key, value)
	}
	result.Labels, changes = s.mergeMetadata("label", live.Labels, s.Send.Labels, changes, dropLabel)
	result.Annotations, changes = s.mergeMetadata(
		"annotation", live.Annotations, s.Send.Annotations, changes, dropAnnotation)

	var replaced []metav1.OwnerReference
	result.OwnerReferences = nil
	for _, owner := range live.OwnerReferences {
		isController := owner.Controller != nil && *owner.Controller
		if isController || namesTarget(&owner, s.Send) {
			replaced = append(replaced, owner)
		} else {
			result.OwnerReferences = append(result.OwnerReferences, owner)
		}
	}
	result.OwnerReferences = append(result.OwnerReferences, s.Send.OwnerReferences...)
	if !reflect.DeepEqual(replaced, s.Send.OwnerReferences) {
		s.NeedsPatch = s.NeedsPatch || len(replaced) > 0
		changes = append(changes, describeOwner(s.Send))
	}
	s.Result = &result
	return changes
}

func describeOwner(send *vpa.VPA) string {
	if len(send.OwnerReferences) == 0 {
		return "owner removed"
	}
	return "owner set to " + send.Target().String()
}

// mergeMetadata returns labels or annotations with ours set, those that drop selects removed, and the rest left alone.
// It appends a description of each difference to changes.
func (s *Step) mergeMetadata(
	noun string,
	live, ours map[string]string,
	changes []string,
	drop func(key, value string) bool,
) (map[string]string, []string) {
	var set, removed []string
	for key, value := range ours {
		if present, found := live[key]; !found || present != value {
			set = append(set, key)
		}
	}
	for key, value := range live {
		if _, wanted := ours[key]; !wanted && drop(key, value) {
			removed = append(removed, key)
		}
	}
	if len(set)+len(removed) == 0 {
		return live, changes
	}
	result := map[string]string{}
	maps.Copy(result, live)
	for _, key := range slices.Sorted(slices.Values(set)) {
		result[key] = ours[key]
		if key == keys.Profile && live[key] != "" {
			changes = append(changes, "profile "+live[key]+" → "+ours[key])
		} else {
			changes = append(changes, noun+" "+key+" set")
		}
	}
	for _, key := range slices.Sorted(slices.Values(removed)) {
		delete(result, key)
		changes = append(changes, noun+" "+key+" removed")
		s.NeedsPatch = true
	}
	return result, changes
}

// IsSettled reports whether the live VPA needs no change, by the defaults that are known now.
func (s Step) IsSettled() bool { return len(s.compare(s.Action == Adopt)) == 0 }
