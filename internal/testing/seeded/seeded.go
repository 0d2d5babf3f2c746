// Package seeded runs property tests on the same cases every time.
// To explore further, pass go test the flags -rapid.seed=0 -rapid.checks=100000.
package seeded

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// This runs before the command line is parsed, so flags given there override these defaults.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Check is rapid.Check with a fixed seed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

// OneOf draws one of the values.
func OneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

// OneIn is true about once in n draws. It shrinks to false.
func OneIn(t *rapid.T, n int) bool {
	// rapid favours the ends of a range, so the remainder of a wide one is used.
	return rapid.Uint32().Draw(t, "chance")%uint32(n) == uint32(n-1)
}
