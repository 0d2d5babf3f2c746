package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
)

// IsRange reports whether a version can mean another chart tomorrow.
func IsRange(version string) bool {
	_, err := semver.StrictNewVersion(strings.ReplaceAll(strings.TrimLeft(version, "=v "), "_", "+"))
	return err != nil
}

// RangeWarning is the finding for a chart whose version IsRange.
func RangeWarning(at finding.Position, chart Chart) finding.Finding {
	version := "no version"
	if chart.Version != "" {
		version = fmt.Sprintf("the version %.60q", chart.Version)
	}
	return checks.VersionRange.Finding(at, "pin one version",
		"chart %s has %s, so its workloads can change with no commit", chart.Name, version)
}

// selectVersion returns the index of the version that helm would take, or -1.
func selectVersion(versions []string, chart Chart) int {
	if i := slices.Index(versions, chart.Version); i >= 0 {
		return i
	}
	anyVersion := "*"
	if chart.Prerelease {
		anyVersion = ">0.0.0-0"
	}
	wanted, err := semver.NewConstraint(cmp.Or(chart.Version, anyVersion))
	if err != nil {
		return -1
	}
	best := -1
	var highest *semver.Version
	for i, text := range versions {
		version, err := semver.NewVersion(text)
		if err == nil && wanted.Check(version) && (best < 0 || version.GreaterThan(highest)) {
			best, highest = i, version
		}
	}
	return best
}
