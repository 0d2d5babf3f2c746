package checks

import "github.com/vpagen/vpagen/internal/finding"

// ClusterValue is reported by the loader and its builders.
var ClusterValue = Check{
	Name:    "cluster-value",
	Default: finding.Warning,
	When: "A value that is not in Git, or is encrypted there, [may reach a " +
		"VPA](expansion.md#values-that-only-the-cluster-knows). Or a workload's name holds Helm's placeholder for " +
		"a release's name.",
	Why: "The VPA is rendered without that value. " +
		"It may lack a percentage bound, or target a name that the cluster does not have.",
	Fix: "Keep names and resources in Git, unencrypted, and give a chart its `--release`. " +
		"If the hidden values hold neither, add `vpagen.dev/ignore: cluster-value`.",
}
