package flux

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/source"
)

// defaultIgnore has those of Flux's default exclusions that can be taken for manifests.
const defaultIgnore = `.github/
.circleci/
.travis.yml
.gitlab-ci.yml
appveyor.yml
.drone.yml
cloudbuild.yaml
codeship-services.yml
codeship-steps.yml
.goreleaser.yml
.sops.yaml
.flux.yaml
`

// ignores reports whether Flux leaves a file out of the artifact, by the source's rules or a .sourceignore above it.
func (a artifact) ignores(run *source.Run, file string) (ignored bool) {
	name, _ := filepath.Rel(a.top, file) // both are absolute
	parts := strings.Split(filepath.ToSlash(name), "/")
	apply := func(rules string, parts []string) {
		for line := range strings.Lines(rules) {
			if pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!"); matchesRule(pattern, parts) {
				ignored = !negated
			}
		}
	}
	if a.ignore == defaultIgnore {
		apply(a.ignore, parts)
	}
	for i := range parts {
		rulesFile := filepath.Join(a.top, filepath.Join(parts[:i]...), ".sourceignore")
		read := func() ([]byte, error) { return run.ReadFile(rulesFile) }
		rules, _ := source.Once(run, "rules "+rulesFile, read) // most folders have none
		apply(string(rules), parts[i:])
	}
	if a.ignore != defaultIgnore {
		apply(a.ignore, parts)
	}
	return ignored
}

// matchesRule reads a pattern as .gitignore does: it matches a file, or any folder that the file is in.
func matchesRule(pattern string, parts []string) bool {
	if pattern == "" || pattern[0] == '#' {
		return false
	}
	pattern, onlyFolders := strings.CutSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	last := len(parts)
	if onlyFolders {
		last--
	}
	for n := 1; n <= last; n++ {
		if doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/"), path.Join(parts[:n]...)) {
			return true
		}
	}
	return false
}
