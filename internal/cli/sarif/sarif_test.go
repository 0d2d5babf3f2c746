package sarif

import (
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/finding"
)

func TestAnErrorStaysWhereGitHubTakesNoMore(t *testing.T) {
	warnings := slices.Repeat(finding.List{{Severity: finding.Warning}}, mostResults+1)
	log, leftOut := New(append(warnings, finding.Finding{Severity: finding.Error}), "a.yaml")
	if results := log.Runs[0].Results; len(results) != mostResults || leftOut != 2 || results[0].Level != "error" {
		t.Errorf("%d results, of which the first is a %s, and %d left out", len(results), results[0].Level, leftOut)
	}
}
