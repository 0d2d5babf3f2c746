package checks

import "github.com/vpagen/vpagen/internal/finding"

// SeveralClusters is reported by the loader, and by the fleet.
var SeveralClusters = Check{
	Name:    "several-clusters",
	Default: finding.Warning,
	When: "The workloads of a PATH go to more than one cluster, or those of a declared cluster's paths to one that " +
		"is not declared.",
	Why: "One render is one cluster. Some VPAs would have no target, or some workloads no VPA.",
	Fix: "Declare each under `clusters`, or choose one with `--cluster`. " +
		"Annotate a deployer with `vpagen.dev/profile: none` to leave it out.",
}
