package fn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func formatBounds(bounds []boundOverride) string {
	var items []string
	for _, b := range bounds {
		amount := b.Amount.String()
		if b.Percent != 0 {
			amount = fmt.Sprint(b.Percent, "%")
		}
		items = append(items, b.subject()+"="+amount)
	}
	return strings.Join(items, ",")
}

func TestParseBounds(t *testing.T) {
	for text, want := range map[string]string{
		"app/memory=1Gi,cpu=0.1":       "cpu=100m,app/memory=1Gi",
		"CPU = 50% ,\n app / cpu = 1,": "cpu=50%,app/cpu=1",
		"*/memory=1G":                  "memory=1G",
	} {
		if bounds, err := parseBounds(text); err != nil || formatBounds(bounds) != want {
			t.Errorf("%q: got %s, %v; want %s", text, formatBounds(bounds), err, want)
		}
	}
	for text, want := range map[string]string{
		"cpu: 1":                      `"cpu: 1" has no "="`,
		"cpu=":                        "an amount is missing",
		"cpu=1,*/cpu=2":               "cpu is set twice",
		"App/cpu=1":                   `"App" is not a container's name`,
		"mem0ry=1":                    `did you mean "memory"?`,
		"cpu=1 memory=1Gi":            "is not a quantity",
		strings.Repeat("cpu=1,", 257): "more than 256 items",
	} {
		if _, err := parseBounds(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

// Any value of an annotation is either refused in one short line, or survives being formatted and parsed again.
func FuzzAnnotationValues(f *testing.F) {
	for _, seed := range []string{
		"cpu=100m,app/memory=1Gi", "memory=12.5%", "cpu=1e-99", "istio-proxy, log",
		"Off", "disabled", "a/b/c==,\n", "memory=128m",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var parsed overrides
		for _, key := range workloadAnnotations {
			err := parsed.set(key, value)
			if err != nil && (strings.Contains(err.Error(), "\n") || len(err.Error()) > 1200) {
				t.Fatalf("%s: %q", key, err)
			}
		}
		again, err := parseBounds(formatBounds(parsed.minAllowed))
		if diff := cmp.Diff(parsed.minAllowed, again, cmp.AllowUnexported(boundOverride{})); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", formatBounds(parsed.minAllowed), err, diff)
		}
		for _, bound := range parsed.minAllowed {
			if bound.Amount.Sign() < 0 || bound.Percent < 0 {
				t.Fatalf("a negative bound: %+v", bound)
			}
		}
		excluded, err := parseContainers(strings.Join(parsed.excluded, ","))
		if err != nil || !cmp.Equal(excluded, parsed.excluded) {
			t.Fatalf("%q became %q: %v", parsed.excluded, excluded, err)
		}
	})
}
