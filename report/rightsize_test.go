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

func planOf(t *testing.T, path string, snapshot *Snapshot, options RightsizeOptions) *Plan {
	t.Helper()
	sources, err := SourceOptions{}.Load([]string{path}, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := snapshot.Rightsize(sources, options)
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

// rightsized returns a source after one run, and what the run said. A second run must have nothing to do.
func rightsized(t *testing.T, source string, snapshot *Snapshot, options RightsizeOptions) (after, said string) {
	t.Helper()
	path := fileWith(t, source)
	plan := planOf(t, path, snapshot, options)
	var explanation strings.Builder
	if err := plan.Save(); err != nil || plan.Explain(&explanation) != nil {
		t.Fatal(err)
	}
	data := testtools.ReadFile(t, path)
	if again := planOf(t, path, snapshot, options); !again.Empty() {
		t.Fatalf("a second run changes more.\nFirst:\n%s\nbecame:\n%s\nand then:\n%s",
			source, data, again.plan.Drafts.Drafts)
	}
	return data, explanation.String()
}

func hpa(metric string) string {
	return "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n" +
		"metadata: {name: scaler, namespace: shop}\n" +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, metrics: [" + metric + "]}\n"
}

// A sizeCase is the Deployment web, with one container, and what one run makes of it.
type sizeCase struct {
	name string
	// before and after are the container's resources. No after means no change.
	before, after string
	// said is a part of the explanation.
	said string

	// policy is the config's rightsize, and spec is added to the VPA's.
	policy, spec string
	// figures are the recommendation's; by default, usualTarget.
	figures string
	// deployed is the live container's resources, which by default are none.
	deployed string
	// inCluster and inSource hold further objects.
	inCluster, inSource string
	options             RightsizeOptions
}

const (
	usualTarget = "target: {cpu: 200m, memory: '410771395'}"
	large       = "requests: {cpu: 1, memory: 1Gi}"
	cpuSized    = "requests: {cpu: 200m, memory: 1Gi}"
	bothSized   = "requests: {cpu: 200m, memory: 392Mi}"
)

func runCases(t *testing.T, cases []sizeCase) {
	web := func(resources string) string { return deployment("web", 2, "{name: app, resources: {"+resources+"}}") }
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			rest := c.inSource + "---\n{apiVersion: vpagen.dev/v1, kind: VPAProfiles, rightsize: {" + c.policy + "}}\n"
			status := recommends(cmp.Or(c.figures, usualTarget))
			snapshot := snapshotOf(t, Scope{}, web(c.deployed), vpa("web", c.spec, status), c.inCluster)
			after, said := rightsized(t, web(c.before)+rest, snapshot, c.options)
			if want := web(cmp.Or(c.after, c.before)) + rest; after != want || !strings.Contains(said, c.said) {
				t.Errorf("got%s\nwant%s\nand want %q in:\n%s", after, want, c.said, said)
			}
		})
	}
}

func TestWhatIsLeftAlone(t *testing.T) {
	runCases(t, []sizeCase{
		{name: "nothing", before: large, after: bothSized, said: "app memory: 1024Mi → 392Mi"},
		{
			name:    "no request is under no threshold",
			after:   bothSized,
			options: RightsizeOptions{Threshold: 500},
			said:    "app cpu: none → 200m",
		},
		{
			name: "a change under the threshold", options: RightsizeOptions{Threshold: 20},
			before: "requests: {cpu: 250m, memory: 489Mi}", after: "requests: {cpu: 200m, memory: 489Mi}",
			said: "489Mi → 392Mi is under the threshold of 20%",
		},
		{name: "the same amount", before: "requests: {cpu: 0.2, memory: 410771395}", said: "already 200m"},
		{
			name:    "the other resource",
			options: RightsizeOptions{Resource: "cpu"},
			before:  large,
			after:   cpuSized,
			said:    "1 change in 1 file, 0 skipped",
		},
		{
			name:   "what the VPA does not control",
			spec:   "resourcePolicy: {containerPolicies: [{containerName: '*', controlledResources: [cpu]}]}",
			before: large,
			after:  cpuSized,
			said:   "memory: the VPA does not control it",
		},
		{
			name:      "what a live HPA scales on",
			inCluster: hpa("{resource: {name: memory, target: {averageUtilization: 70}}}"),
			before:    large,
			after:     cpuSized,
			said:      "memory: HorizontalPodAutoscaler scaler scales on it",
		},
		{
			name:     "what an undeployed HPA scales on",
			inSource: hpa("{containerResource: {name: memory, container: app, target: {averageUtilization: 70}}}"),
			before:   large,
			after:    cpuSized,
			said:     "memory: HorizontalPodAutoscaler scaler scales on it",
		},
		{
			name:      "nothing for an HPA on another container",
			inCluster: hpa("{containerResource: {name: cpu, container: other}}"),
			before:    large,
			after:     bothSized,
		},
		{
			name:   "a placeholder",
			before: "requests: {cpu: 1, memory: $M}",
			after:  "requests: {cpu: 200m, memory: $M}",
			said:   `"$M" is not a quantity`,
		},
		{
			name:   "one name twice",
			before: large + "}}, {name: app, resources: {",
			said:   "two of its containers are named app",
		},
		{name: "a file that SOPS has signed", inSource: "sops: {mac: x}\n", before: large, said: "SOPS has signed"},
		{
			name:   "a kpt setter's value",
			before: "requests: {cpu: 1, memory: 1Gi # kpt-set: ${m}\n }",
			after:  "requests: {cpu: 200m, memory: 1Gi # kpt-set: ${m}\n }",
			said:   "a kpt setter",
		},
	})
}

func TestSaveKeepsAnEditMadeMeanwhile(t *testing.T) {
	path := fileWith(t, deployment("web", 1, "{name: app}"))
	plan := planOf(t, path, snapshotOf(t, Scope{}, vpa("web", "", recommends("target: {cpu: 1}"))), RightsizeOptions{})
	testtools.WriteFile(t, path, "newer")
	err := plan.Save()
	data := testtools.ReadFile(t, path)
	if data != "newer" || err == nil || !strings.Contains(err.Error(), "changed during this run") {
		t.Errorf("the file has %q, and the error is %v", data, err)
	}
}

func TestTheExplanationKeepsNamesText(t *testing.T) {
	dump := hostileDump()
	_, said := rightsized(t, dump, snapshotOf(t, Scope{}, dump), RightsizeOptions{})
	if strings.ContainsAny(said, "\x1b\r\u009b\u202e") || !strings.Contains(said, `\x1b[2J`) {
		t.Errorf("%q", said)
	}
}

func TestAnInterruptedRunPlansAndWritesNothing(t *testing.T) {
	source := deployment("web", 1, "{name: app, resources: {requests: {cpu: 100m}}}")
	snapshot := snapshotOf(t, Scope{}, source, vpa("web", modeOff, recommends("target: {cpu: 900m}")))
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
