package checks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/testing/reference"
)

const checksPageHead = `# Checks

A check finds a VPA that a cluster would accept, but that would not do what its owner means.
Every render runs them all. A warning leaves the exit status at 0, except under ~vpagen check --strict~.
The config sets each level to ~error~, ~warning~ or ~off~:

~~~yaml
checks:
  single-replica: error
  dangling-target: "off"
~~~

~vpagen.dev/ignore: check,check~ on a workload silences those for it alone.

Hand-written VPAs get the same checks, always as warnings. ` +
	`A VPA in mode Off gets only those that spoil its recommendation.
The checks know what is in the input, and VPA's default flags: ` +
	`they see no injected sidecar, and no LimitRange that only the cluster has.

A level changes what is reported, never what is rendered. A VPA that a cluster would refuse is always an error.
`

func TestReferencePage(t *testing.T) {
	var errors []string
	var sections strings.Builder
	for _, check := range checks.All {
		if check.Default == finding.Error {
			errors = append(errors, fmt.Sprintf("[`%s`](#%[1]s)", check.Name))
		}
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n**Why.** %s\n\n**Fix.** %s\n",
			check.Name, check.When, check.Why, check.Fix)
	}
	levels := "By default " + strings.Join(errors, " and ") + " are errors, and the others warnings.\n"
	reference.Check(t, "checks.md", strings.ReplaceAll(checksPageHead, "~", "`")+levels+sections.String())
}
