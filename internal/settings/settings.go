// Package settings gives the parts of a config to the packages below profiles, which cannot import it.
package settings

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/configextra"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/profiles"
)

// Kinds returns the config's further workload kinds. A nil config has none.
func Kinds(config *profiles.Config) kube.CustomKinds {
	kinds := kube.CustomKinds{}
	if config != nil {
		for _, kind := range config.Kinds {
			kinds[schema.GroupKind{Group: kind.Group, Kind: kind.Kind}] = kind.PodTemplate
		}
	}
	return kinds
}

// Checks returns what the checks read.
func Checks(config *profiles.Config) checks.Settings {
	s := checks.Settings{
		Levels:       map[string]finding.Severity{},
		RuleMayOptIn: configextra.Of(config).RuleMayOptIn,
		Serves:       configextra.Of(config).Serves,
		Validate: func(spec *vpav1.VerticalPodAutoscalerSpec) (faults []policy.Fault) {
			for _, problem := range config.Validate(spec) {
				faults = append(faults, policy.Fault{Path: problem.Path, Message: problem.Message})
			}
			return faults
		},
		ProfileAnnotation:   config.ProfileAnnotation,
		IgnoresHPAConflicts: config.OnHPAConflict == profiles.HPAIgnore,
		RefusesHPAConflicts: config.OnHPAConflict == profiles.HPAError,
	}
	for name, level := range config.Checks {
		s.Levels[name] = finding.Severity(level)
	}
	return s
}
