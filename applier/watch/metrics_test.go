package watch

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// onImport is read before any test runs a watcher.
var onImport []string

func init() {
	families, _ := metrics.Registry.Gather()
	for _, family := range families {
		onImport = append(onImport, family.GetName())
	}
}

func TestImportingRegistersNoMetrics(t *testing.T) {
	if slices.ContainsFunc(onImport, func(name string) bool { return strings.HasPrefix(name, "vpagen_") }) {
		t.Errorf("registered: %v", onImport)
	}
}
