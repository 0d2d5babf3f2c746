package checks

import "github.com/vpagen/vpagen/internal/finding"

// SeveralClusters is reported by the loader.
var SeveralClusters = Check{
	Name:    "several-clusters",
	Default: finding.Warning,
	When: "The workloads of an expansion go to more than one cluster, " +
		"by an Application's `destination` or by a Flux `kubeConfig`.",
	Why: "One render is one cluster. Wherever its VPAs are applied, some have no target, and maybe no namespace.",
	Fix: "Name the deployers of one cluster as the PATH, or annotate the others with `vpagen.dev/profile: none`.",
}
