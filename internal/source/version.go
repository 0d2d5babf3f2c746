package source

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Syntax says which names a host takes for versions when it resolves a range.
type Syntax int

// The syntaxes.
const (
	// Loose takes 1.2.3, v1.2.3 and 1.2, as Argo CD does, and Helm in an index.
	Loose Syntax = iota
	// ThreeParts takes 1.2.3 and v1.2.3, as Flux does.
	ThreeParts
	// Strict takes only 1.2.3, as Helm does in a registry.
	Strict
)

// Parse returns nil for a name that is no version.
func (s Syntax) Parse(name string) *semver.Version {
	parse := semver.NewVersion
	if s == Strict {
		parse = semver.StrictNewVersion
	}
	version, err := parse(name)
	if err != nil || s == ThreeParts && strings.Count(name, ".") < 2 {
		return nil
	}
	return version
}

// Highest returns the index of the highest version in a range, or -1.
func (s Syntax) Highest(names []string, within string) int {
	wanted, err := semver.NewConstraint(within)
	best := -1
	var highest *semver.Version
	for i, name := range names {
		version := s.Parse(name)
		if err == nil && version != nil && wanted.Check(version) && (best < 0 || version.GreaterThan(highest)) {
			best, highest = i, version
		}
	}
	return best
}

// IsRange is true for a text that Helm and Argo CD resolve among a registry's tags. Any other is a tag itself.
func IsRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil && Loose.Parse(text) == nil
}
