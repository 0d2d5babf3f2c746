package fn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/suggest"
)

// overrides holds what a workload's annotations change in its profile.
type overrides struct {
	mode                   vpav1.UpdateMode
	minAllowed, maxAllowed []boundOverride
	excluded               []string
	name                   string
	pruneDisabled          bool
	recreateEnabled        bool
}

// A boundOverride is one item of min-allowed or max-allowed.
type boundOverride struct {
	// container is empty for all containers.
	container string
	resource  corev1.ResourceName
	quantity.Bound
}

// subject returns what stands before the "=": "cpu" or "app/cpu".
func (b boundOverride) subject() string {
	if b.container == "" {
		return string(b.resource)
	}
	return b.container + "/" + string(b.resource)
}

var workloadAnnotations = []string{
	keys.Profile, keys.UpdateMode, keys.MinAllowed, keys.MaxAllowed, keys.ExcludeContainers,
	keys.Name, keys.Prune, keys.Recreate, keys.Ignore, keys.Rightsize,
}

// read applies one object's annotations on top of those read before, and reports each that is invalid.
func (o *overrides) read(from *kube.Object, profileAnnotation string) (problems finding.List) {
	for key, value := range from.Annotations {
		if value == "" || key == profileAnnotation || !slices.Contains(workloadAnnotations, key) {
			continue
		}
		if err := o.set(key, value); err != nil {
			problems = append(problems, from.Errorf(from.AnnotationPosition(key), "%s: %v", key, err))
		}
	}
	return append(problems, unknownAnnotations(from, profileAnnotation)...)
}

// unknownAnnotations reports each key under our prefix that means nothing.
func unknownAnnotations(from *kube.Object, profileAnnotation string) (problems finding.List) {
	for key := range from.Annotations {
		if !strings.HasPrefix(key, keys.Prefix) || key == profileAnnotation {
			continue
		}
		if !slices.Contains(workloadAnnotations, key) {
			problem := from.Errorf(from.AnnotationPosition(key), "unknown annotation %.100q", key)
			problems = append(problems, problem.WithFix(suggestAnnotation(key)))
		}
	}
	return problems
}

// suggestAnnotation returns the fix for an unknown key.
// It compares without the prefix, which would make all keys look alike.
func suggestAnnotation(key string) string {
	names := map[string]string{}
	for _, known := range workloadAnnotations {
		names[strings.TrimPrefix(known, keys.Prefix)] = known
	}
	name := strings.TrimPrefix(key, keys.Prefix)
	if nearest, ok := suggest.Nearest(name, slices.Collect(maps.Keys(names))); ok {
		return fmt.Sprintf("did you mean %q?", names[nearest])
	}
	return "use one of " + strings.Join(workloadAnnotations, ", ")
}

func (o *overrides) set(key, value string) (err error) {
	switch key {
	case keys.UpdateMode:
		o.mode, err = policy.ParseMode(value)
	case keys.MinAllowed:
		o.minAllowed, err = parseBounds(value)
	case keys.MaxAllowed:
		o.maxAllowed, err = parseBounds(value)
	case keys.ExcludeContainers:
		o.excluded, err = parseContainers(value)
	case keys.Name:
		o.name = value
	case keys.Prune:
		o.pruneDisabled, err = parseToggle(value, keys.PruneDisabled, "enabled")
	case keys.Ignore:
		err = validateIgnoredChecks(value)
	case keys.Rightsize:
		_, err = parseToggle(value, keys.RightsizeDisabled, "enabled")
	case keys.Recreate:
		o.recreateEnabled, err = parseToggle(value, keys.RecreateEnabled, "disabled")
	}
	return err
}

func validateIgnoredChecks(value string) error {
	for _, name := range checks.Ignored(value) {
		if !slices.Contains(checks.Names(), name) {
			return fmt.Errorf("unknown check %.100q; %s", name, suggest.Fix(name, checks.Names()))
		}
	}
	return nil
}

func parseToggle(value, set, unset string) (bool, error) {
	if !strings.EqualFold(value, set) && !strings.EqualFold(value, unset) {
		return false, fmt.Errorf("unknown value %.100q; use %s or %s", value, set, unset)
	}
	return strings.EqualFold(value, set), nil
}

// maxItems bounds a list in an annotation, and so the policies that it can add to a VPA.
const maxItems = 256

func splitItems(value string) (items []string, err error) {
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
		if len(items) > maxItems {
			return nil, fmt.Errorf("more than %d items; move them into a profile", maxItems)
		}
	}
	return items, nil
}

func validateContainerName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%.100q is not a container's name; "+
			"use lower-case letters, digits and dashes, with commas between names", name)
	}
	return nil
}

// parseContainers reads "istio-proxy,log".
func parseContainers(value string) ([]string, error) {
	names, err := splitItems(value)
	for _, name := range names {
		if err := validateContainerName(name); err != nil {
			return nil, err
		}
	}
	return names, err
}

// parseBounds reads "cpu=100m,memory=50%,app/memory=1Gi". Bounds for all containers come first in its result.
func parseBounds(value string) ([]boundOverride, error) {
	items, err := splitItems(value)
	if err != nil {
		return nil, err
	}
	var bounds []boundOverride
	for _, item := range items {
		bound, err := parseBound(item)
		if err != nil {
			return nil, err
		}
		isSame := func(b boundOverride) bool { return b.container == bound.container && b.resource == bound.resource }
		if slices.ContainsFunc(bounds, isSame) {
			return nil, fmt.Errorf("%s is set twice; remove one", bound.subject())
		}
		bounds = append(bounds, bound)
	}
	slices.SortStableFunc(bounds, func(a, b boundOverride) int { return strings.Compare(a.container, b.container) })
	return bounds, nil
}

func parseBound(item string) (bound boundOverride, err error) {
	subject, amount, found := strings.Cut(item, "=")
	if !found {
		return bound, fmt.Errorf("%.100q has no \"=\"; write it like cpu=100m,app/memory=1Gi", item)
	}
	if container, rest, named := strings.Cut(subject, "/"); named {
		subject = rest
		bound.container = strings.TrimSpace(container)
		if bound.container == "*" {
			bound.container = ""
		} else if err := validateContainerName(bound.container); err != nil {
			return bound, err
		}
	}
	bound.resource = corev1.ResourceName(strings.ToLower(strings.TrimSpace(subject)))
	if !slices.Contains(kube.Resources, bound.resource) {
		fix := suggest.Fix(string(bound.resource), []string{"cpu", "memory"})
		return bound, fmt.Errorf("unknown resource %.100q; %s", bound.resource, fix)
	}
	if strings.TrimSpace(amount) == "" {
		return bound, errors.New("an amount is missing after \"=\"; write it like cpu=100m")
	}
	bound.Bound, err = quantity.ParseBound(bound.resource, amount)
	return bound, err
}
