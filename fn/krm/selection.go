package krm

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// selectedKey is on each item when kpt shows a function only part of a package.
const selectedKey = "internal.config.k8s.io/kpt-resource-id"

// checkSelection refuses a part that leaves out the VPAs of earlier renders, since each render would add
// another copy. Before the first render there are none, so the Kptfile stands for them.
func checkSelection(items []*manifest.Item) error {
	if len(items) == 0 || items[0].Annotations[selectedKey] == "" ||
		slices.ContainsFunc(items, func(item *manifest.Item) bool { return item.Kind == "Kptfile" || item.IsManagedVPA() }) {
		return nil
	}
	return finding.Errorf(finding.Position{}, "kpt's selectors hide the rest of the package, so every render would add each VPA again").
		WithFix("remove them and choose workloads by rules in the config, or also select the kinds Kptfile, VerticalPodAutoscaler and HorizontalPodAutoscaler")
}
