// Package lazy keeps work out of a program's start. A host starts vpagen once for each kustomization,
// and most runs use few of its regular expressions.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp returns a func that compiles the pattern on first use. Under test it compiles at once,
// so that a malformed pattern cannot wait for a rare input.
func Regexp(pattern string) func() *regexp.Regexp {
	compile := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compile()
	}
	return compile
}
