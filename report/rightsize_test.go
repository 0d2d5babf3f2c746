package report

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func planOf(t *testing.T, path string, snapshot *Snapshot) *Plan {
	t.Helper()
	sources, err := SourceOptions{}.Load([]string{path}, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := snapshot.Rightsize(sources, RightsizeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "web.yaml")
	testtools.WriteFile(t, path, text)
	return path
}

// rightsized returns a source after one run, and that run's plan. A second run must have nothing to do.
func rightsized(t *testing.T, source string, snapshot *Snapshot) (string, *Plan) {
	t.Helper()
	path := fileWith(t, source)
	plan := planOf(t, path, snapshot)
	if err := plan.Save(); err != nil {
		t.Fatal(err)
	}
	if again := planOf(t, path, snapshot); !again.Empty() {
		t.Fatalf("a second run changes more of:\n%s", testtools.ReadFile(t, path))
	}
	return testtools.ReadFile(t, path), plan
}

func hpa(metric string) string {
	return "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n" +
		"metadata: {name: scaler, namespace: shop}\n" +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, metrics: [" + metric + "]}\n"
}

// A sizeCase is the Deployment web, with one container, and what one run makes of it under a policy with no maxCut.
type sizeCase struct {
	// before and after are the container's resources. before is by default large, and no after means no change.
	before, after string
	// skips has the codes of what stays.
	skips string
	// spec is added to the VPA's, and figures are by default usualTarget.
	spec, figures string
	// deployed is the live container's resources, if those differ. checkpoint is by default one of 8 days.
	deployed, checkpoint string
	// inCluster and inSource hold further objects.
	inCluster, inSource string
}

const (
	usualTarget = "target: {cpu: 200m, memory: '410771395'}, upperBound: {cpu: 300m, memory: 420Mi}"
	large       = "requests: {cpu: 1, memory: 1Gi}"
	cpuSized    = "requests: {cpu: 200m, memory: 1Gi}"
	bothSized   = "requests: {cpu: 200m, memory: 400Mi}"
)

func runCases(t *testing.T, cases map[string]sizeCase) {
	web := func(resources string) string { return deployment("web", 2, "{name: app, resources: {"+resources+"}}") }
	const config = "---\n{apiVersion: vpagen.dev/v1, kind: VPAProfiles, " +
		"rightsize: {cpu: {maxCut: 100%}, memory: {maxCut: 100%}}}\n"
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			before, rest := cmp.Or(c.before, large), c.inSource+config
			itsVPA := vpa("web", c.spec, recommends(cmp.Or(c.figures, usualTarget)))
			snapshot := snapshotOf(t, Scope{}, web(cmp.Or(c.deployed, before)), itsVPA,
				cmp.Or(c.checkpoint, history(8*day)), c.inCluster)
			after, plan := rightsized(t, web(before)+rest, snapshot)
			expect(t, "the source", after, web(cmp.Or(c.after, before))+rest)
			expect(t, "the skips", skipsOf(plan), c.skips)
		})
	}
}

func skipsOf(plan *Plan) string {
	var codes []string
	for _, o := range plan.plan.Skipped {
		codes = append(codes, string(o.Code))
	}
	return strings.Join(codes, " ")
}

func TestWhatIsLeftAlone(t *testing.T) {
	runCases(t, map[string]sizeCase{
		"nothing":         {after: bothSized},
		"the same amount": {before: "requests: {cpu: 0.2, memory: 419430400}", skips: "already-right already-right"},
		"what the VPA does not control": {
			spec:  "resourcePolicy: {containerPolicies: [{containerName: '*', controlledResources: [cpu]}]}",
			after: cpuSized, skips: "no-evidence",
		},
		"what a live HPA scales on": {
			inCluster: hpa("{resource: {name: memory, target: {averageUtilization: 70}}}"), after: cpuSized,
			skips: "hpa",
		},
		"what an undeployed HPA scales on": {
			inSource: hpa("{containerResource: {name: memory, container: app, target: {averageUtilization: 70}}}"),
			after:    cpuSized, skips: "hpa",
		},
		"nothing for an HPA on another container": {
			inCluster: hpa("{containerResource: {name: cpu, container: other}}"), after: bothSized,
		},
		"a placeholder": {
			before: "requests: {cpu: 1, memory: $M}", deployed: large, after: "requests: {cpu: 200m, memory: $M}",
			skips: "unwritable",
		},
		"one name twice":              {before: large + "}}, {name: app, resources: {", skips: "unsupported"},
		"a file that SOPS has signed": {inSource: "sops: {mac: x}\n", skips: "unwritable unwritable"},
		"a kpt setter's value": {
			before: "requests: {cpu: 1, memory: 1Gi # kpt-set: ${m}\n }",
			after:  "requests: {cpu: 200m, memory: 1Gi # kpt-set: ${m}\n }", skips: "unwritable",
		},
		"a request whose limit cannot move": {
			before: "requests: {cpu: 200m, memory: 64Mi}, limits: {memory: 128Mi # kpt-set: ${m}\n }",
			skips:  "already-right unwritable",
		},
		"a raise that is not deployed": {deployed: "requests: {cpu: 1, memory: 500Mi}", skips: "not-deployed"},
		"what an earlier run left in a file that it wrote": {
			before: cpuSized, deployed: large, skips: "not-deployed not-deployed",
		},
	})
}

func TestAGeneratedOrReadOnlyFileIsNotEdited(t *testing.T) {
	web := deployment("web", 1, "{name: app, resources: {"+large+"}}")
	snapshot := snapshotOf(t, Scope{}, web, vpa("web", "", recommends(usualTarget)), history(8*day))
	generated := fileWith(t, "# Code generated by a tool. DO NOT EDIT.\n"+web)
	vendored := fileWith(t, web)
	testtools.WriteFile(t, filepath.Join(filepath.Dir(vendored), "vpagen.yaml"),
		"{apiVersion: vpagen.dev/v1, kind: VPAProfiles, rightsize: {readOnly: ['w*.yaml']}}")
	for _, path := range []string{generated, filepath.Dir(vendored)} {
		expect(t, "the skips", skipsOf(planOf(t, path, snapshot)), "unwritable unwritable")
	}
}

func TestSaveKeepsAnEditMadeMeanwhile(t *testing.T) {
	web := deployment("web", 1, "{name: app}")
	path := fileWith(t, web)
	plan := planOf(t, path, snapshotOf(t, Scope{}, web, vpa("web", "", recommends(usualTarget))))
	testtools.WriteFile(t, path, "newer")
	err := plan.Save()
	data := testtools.ReadFile(t, path)
	if data != "newer" || err == nil || !strings.Contains(err.Error(), "changed during this run") {
		t.Errorf("the file has %q, and the error is %v", data, err)
	}
}

func TestTheExplanationKeepsNamesText(t *testing.T) {
	dump := hostileDump()
	_, plan := rightsized(t, dump, snapshotOf(t, Scope{}, dump))
	var out strings.Builder
	err := plan.Explain(&out)
	if said := out.String(); err != nil || strings.ContainsAny(said, "\x1b\r\u009b\u202e") ||
		!strings.Contains(said, `\x1b[2J`) {
		t.Errorf("%q", said)
	}
}

func TestAnInterruptedRunPlansAndWritesNothing(t *testing.T) {
	source := deployment("web", 1, "{name: app, resources: {requests: {cpu: 100m}}}")
	snapshot := snapshotOf(t, Scope{}, source, vpa("web", modeOff, recommends(usualTarget)))
	path := fileWith(t, source)
	ctx, interrupt := context.WithCancel(t.Context())
	sources, err := SourceOptions{Context: ctx}.Load([]string{path}, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := snapshot.Rightsize(sources, RightsizeOptions{})
	if err != nil || plan.Empty() {
		t.Fatalf("there is nothing to write: %v", err)
	}
	interrupt()
	if err := plan.Save(); !errors.Is(err, context.Canceled) || testtools.ReadFile(t, path) != source {
		t.Errorf("saving gives %v, and:\n%s", err, testtools.ReadFile(t, path))
	}
	if _, err := snapshot.Rightsize(sources, RightsizeOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("planning gives %v", err)
	}
}
