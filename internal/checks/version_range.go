package checks

import "github.com/vpagen/vpagen/internal/finding"

// VersionRange is reported by the builders of charts.
var VersionRange = Check{
	Name:    "version-range",
	Default: finding.Warning,
	When: "A chart, or a dependency that no `Chart.lock` pins, " +
		"is asked for by a range of versions, by a tag such as `latest`, or by no version. " +
		"Or the archive of a dependency under `charts` has another version than is asked for.",
	Why: "A new release of the chart can then rename or add a workload with no commit, " +
		"and the committed VPAs no longer fit. Each run also has to ask the repository again.",
	Fix: "Pin the version, and let a bot raise it. Or render on a schedule, and turn this check off.",
}
