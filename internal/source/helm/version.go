package helm

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
)

// IsRange reports whether a version can mean another chart tomorrow.
func IsRange(version string) bool {
	_, err := semver.StrictNewVersion(strings.ReplaceAll(strings.TrimLeft(version, "=v "), "_", "+"))
	return err != nil && !strings.HasPrefix(version, "sha256:")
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

// A Host is what resolves a chart's version.
type Host int

// The hosts.
const (
	ByHelm Host = iota
	ByFlux
	ByArgoCD
)

// within returns the chart's version as a range.
func (c Chart) within() string {
	if c.Prerelease {
		return cmp.Or(c.Version, ">0.0.0-0")
	}
	return cmp.Or(c.Version, "*")
}

// selectVersion returns the index of the version that the host would take from a repository's index, or -1.
func selectVersion(versions []string, chart Chart) int {
	switch i := slices.Index(versions, chart.Version); {
	case i >= 0:
		return i
	case chart.Host == ByFlux:
		return source.ThreeParts.Highest(versions, chart.within())
	}
	return source.Loose.Highest(versions, chart.within())
}

// InRegistry returns what the host would take from a registry. Flux lists the tags with Helm's code.
func (c Chart) InRegistry() source.Artifact {
	if c.Artifact.URL != "" {
		return c.Artifact
	}
	a := source.Artifact{
		URL: strings.TrimSuffix(c.Repository, "/") + "/" + c.Name, Tag: c.Version,
		Syntax: source.Strict, HelmTags: true, PlainHTTP: c.PlainHTTP,
	}
	if c.Host == ByArgoCD {
		a.Syntax = source.Loose
	}
	isShort := source.Loose.Parse(c.Version) != nil && source.ThreeParts.Parse(c.Version) == nil
	switch {
	case strings.HasPrefix(c.Version, "sha256:"):
		a.Digest = c.Version
	case source.IsRange(c.within()), isShort && c.Host == ByFlux:
		a.Range = c.within()
	}
	return a
}

// AsChart returns the chart that an artifact is.
func AsChart(a source.Artifact) Chart {
	folder, name := path.Split(strings.TrimSuffix(a.URL, "/"))
	return Chart{Repository: strings.TrimSuffix(folder, "/"), Name: name, Version: a.Version(), Artifact: a}
}
