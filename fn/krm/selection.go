package krm

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// selectedKey is on each item when kpt shows a function only part of a package.
const selectedKey = "internal.config.k8s.io/kpt-resource-id"

// validateSelection refuses a selection that hides the VPAs of earlier renders, since each render would add
// another copy. Before the first render there are no VPAs to look for, so a selected Kptfile is accepted too.
func validateSelection(items []*manifest.Item) error {
	if len(items) == 0 || items[0].Annotations[selectedKey] == "" {
		return nil
	}
	showsVPAs := func(item *manifest.Item) bool { return item.Kind == "Kptfile" || item.IsManagedVPA() }
	if slices.ContainsFunc(items, showsVPAs) {
		return nil
	}
	const (
		cause = "kpt's selectors hide the rest of the package, so every render would add each VPA again"
		fix   = "remove them and choose workloads by rules in the config, " +
			"or also select the kinds Kptfile, VerticalPodAutoscaler and HorizontalPodAutoscaler"
	)
	return finding.Errorf(finding.Position{}, cause).WithFix(fix)
}
