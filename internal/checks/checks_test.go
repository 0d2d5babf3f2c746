package checks_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// crowd has enough workloads for the checks to run at the same time. Its budget makes two of them fill one cache.
func crowd() string {
	var text strings.Builder
	text.WriteString(`---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all, namespace: crowd},
 spec: {maxUnavailable: 0, selector: {matchExpressions: [{key: app, operator: DoesNotExist}]}}}
`)
	for i := range checks.ManyWorkloads {
		fmt.Fprintf(&text, `---
{apiVersion: apps/v1, kind: Deployment,
 metadata: {name: w%d, namespace: crowd, annotations: {vpagen.dev/profile: balanced, vpagen.dev/update-mode: Recreate}},
 spec: {replicas: 3, template: {metadata: {labels: {app: w%[1]d}}, spec: {containers: [{name: app}]}}}}
`, i)
	}
	return text.String()
}

func findingsOutsideTheCrowd(t *testing.T, text string) finding.List {
	t.Helper()
	input, err := source.Loader{Stdin: strings.NewReader(text)}.Load(t.Context(), []string{"-"})
	if err != nil {
		t.Fatal(err)
	}
	findings := stream.Render(input, stream.Options{}).Findings
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Object.Namespace == "crowd" })
}

// The proofs have an input for each harm. Under the race detector, this shows that no check writes what another reads.
func TestChecksFindTheSameWhenTheyRunAtOnce(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testtools.Root(), "e2e", "proofs", "testdata", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no proofs: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			input := string(txtar.Parse([]byte(testtools.ReadFile(t, file))).Files[0].Data)
			want := findingsOutsideTheCrowd(t, input)
			if len(want) == 0 {
				t.Fatal("the input has no finding")
			}
			if diff := cmp.Diff(want, findingsOutsideTheCrowd(t, input+crowd())); diff != "" {
				t.Errorf("findings (-in turn +at once):\n%s", diff)
			}
		})
	}
}
