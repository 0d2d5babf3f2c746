// Package configextra has the parts of a config that only vpagen's own packages read.
// As fields of profiles.Config, they would be promised to library users.
package configextra

import (
	"path"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// Extra holds the settings that profiles.Config does not export.
type Extra struct {
	Rightsize RightsizePolicy
	Prices    Prices
	// RuleLabels has the keys of the labels that the rules look at.
	RuleLabels []string
	// OptInNamespaces has the namespace patterns of the rules that give a profile.
	OptInNamespaces []string
	// ServesV1beta2 is true if the configured VPA release still has that version.
	ServesV1beta2 bool
}

// Holder carries an Extra in the struct that embeds it, and adds no exported name to that struct.
type Holder struct{ value Extra }

func (h *Holder) extra() *Extra { return &h.value }

// Of returns the Extra of a *profiles.Config.
func Of(config interface{ extra() *Extra }) *Extra { return config.extra() }

// RuleMayOptIn reports whether a rule could give a profile to a workload in a namespace, or in any if that is empty.
func (e *Extra) RuleMayOptIn(namespace string) bool {
	return slices.ContainsFunc(e.OptInNamespaces, func(pattern string) bool {
		matched, _ := path.Match(pattern, namespace) // patterns are checked on loading
		return matched || namespace == ""
	})
}

// Serves reports whether the configured VPA release serves VerticalPodAutoscalers in an apiVersion.
func (e *Extra) Serves(apiVersion string) bool {
	return apiVersion == vpav1.SchemeGroupVersion.String() ||
		apiVersion == vpav1.SchemeGroupVersion.Group+"/v1beta2" && e.ServesV1beta2
}
