package flux

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/vpagen/vpagen/internal/source"
)

// ignores reports whether Flux leaves a file out of the artifact, by the source's rules or a .sourceignore above it.
func (a artifact) ignores(run *source.Run, file string) bool {
	name, _ := filepath.Rel(a.top, file) // both are absolute
	parts := strings.Split(filepath.ToSlash(name), "/")
	var patterns []gitignore.Pattern
	for i := range parts {
		rulesFile := filepath.Join(a.top, filepath.Join(parts[:i]...), sourceignore.IgnoreFile)
		read := func() ([]byte, error) { return run.ReadFile(rulesFile) }
		rules, _ := source.Once(run, "rules "+rulesFile, read) // most folders have none
		patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(rules), parts[:i])...)
	}
	if a.ignore == nil {
		return sourceignore.NewDefaultMatcher(patterns, nil).Match(parts, false)
	}
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(*a.ignore), nil)...)
	return sourceignore.NewMatcher(patterns).Match(parts, false)
}
