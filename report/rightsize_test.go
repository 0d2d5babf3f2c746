package report

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func planOf(t *testing.T, path string, snapshot *Snapshot, options RightsizeOptions) *Plan {
	t.Helper()
	sources, err := LoadSources([]string{path}, nil, "")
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
		t.Fatalf("a second run changes more.\nFirst:\n%s\nbecame:\n%s\nand then:\n%s", source, data, again.plan.Edits[0].After)
	}
	return data, explanation.String()
}

func hpa(metric string) string {
	return "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: scaler, namespace: shop}\n" +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, metrics: [" + metric + "]}\n"
}

func TestWhatIsChangedAndWhatIsSkipped(t *testing.T) {
	const (
		usual   = "requests: {cpu: 1, memory: 1Gi}"
		onlyCPU = "requests: {cpu: 200m, memory: 1Gi}"
		both    = "requests: {cpu: 200m, memory: 392Mi}"
		target  = "target: {cpu: 200m, memory: '410771395'}"
	)
	for name, test := range map[string]struct {
		before, after, said    string
		spec, status           string
		liveExtra, sourceExtra string
		options                RightsizeOptions
	}{
		"both":             {before: usual, after: both, said: "app memory: 1024Mi → 392Mi"},
		"no requests":      {before: "", after: both, said: "app cpu: none → 200m", options: RightsizeOptions{Threshold: 500}},
		"at the threshold": {before: "requests: {cpu: 250m, memory: 489Mi}", after: "requests: {cpu: 200m, memory: 489Mi}", said: "489Mi → 392Mi is under the threshold of 20%", options: RightsizeOptions{Threshold: 20}},
		"the same amount":  {before: "requests: {cpu: 0.2, memory: 410771395}", said: "already 200m"},
		"not controlled":   {before: usual, after: onlyCPU, said: "memory: the VPA does not control it", spec: "resourcePolicy: {containerPolicies: [{containerName: '*', controlledResources: [cpu]}]}"},
		"a live HPA":       {before: usual, after: onlyCPU, said: "memory: HorizontalPodAutoscaler scaler scales on it", liveExtra: hpa("{resource: {name: memory, target: {averageUtilization: 70}}}")},
		"an undeployed HPA": {before: usual, after: onlyCPU, said: "memory: HorizontalPodAutoscaler scaler scales on it",
			sourceExtra: hpa("{containerResource: {name: memory, container: app, target: {averageUtilization: 70}}}")},
		"an HPA on another container": {before: usual, after: both, said: "2 changes", liveExtra: hpa("{containerResource: {name: cpu, container: other}}")},
		"low confidence":              {before: usual, after: onlyCPU, said: "low confidence: the range reaches 4096Mi", status: target + ", upperBound: {memory: 4Gi}"},
		"low confidence, allowed":     {before: usual, after: both, said: "2 changes", status: target + ", upperBound: {memory: 4Gi}", options: RightsizeOptions{AllowLowConfidence: true}},
		"a hidden range": {before: usual, after: onlyCPU, said: "warning: Deployment shop/web: maxAllowed hides the range of app cpu", status: "target: {cpu: 200m}, upperBound: {cpu: 300m}",
			spec: "resourcePolicy: {containerPolicies: [{containerName: app, maxAllowed: {cpu: 300m}}]}"},
		"a limit":                     {before: "requests: {memory: 1Mi}, limits: {memory: 300M}", after: "requests: {memory: 286Mi, cpu: 200m}, limits: {memory: 300M}", said: "held by its limit; raise that to reach 392Mi"},
		"at its limit already":        {before: "requests: {cpu: 200m}, limits: {memory: 300M}", said: "held by its limit"},
		"Guaranteed":                  {before: usual + ", limits: {cpu: 1000m, memory: 1024Mi}", after: both + ", limits: {cpu: 200m, memory: 392Mi}", said: "to stay Guaranteed"},
		"Guaranteed by limits":        {before: "limits: {cpu: 100m, memory: 1Gi}", after: "limits: {cpu: 200m, memory: 392Mi}", said: "to stay Guaranteed"},
		"Guaranteed, one shared":      {before: usual + ", limits: {cpu: 1, memory: &m 1Gi}, x: *m", after: onlyCPU + ", limits: {cpu: 200m, memory: &m 1Gi}, x: *m", said: "not set to 392Mi, as it is shared through the anchor &m"},
		"Burstable":                   {before: "requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 100m, memory: 64Mi}", after: "requests: {cpu: 100m, memory: 63Mi}, limits: {cpu: 100m, memory: 64Mi}", said: "stays Burstable"},
		"Burstable, one shared":       {before: "requests: {cpu: 1m, memory: &m 1Gi}, limits: {cpu: 100m, memory: *m}", after: "requests: {cpu: 99m, memory: &m 1Gi}, limits: {cpu: 100m, memory: *m}", said: "stays Burstable"},
		"a placeholder":               {before: "requests: {cpu: 1, memory: $MEMORY}", after: "requests: {cpu: 200m, memory: $MEMORY}", said: `"$MEMORY" is not a quantity`},
		"Guaranteed by a placeholder": {before: "requests: {cpu: 1, memory: $M}, limits: {cpu: 1, memory: $M}", after: "requests: {cpu: 200m, memory: $M}, limits: {cpu: 200m, memory: $M}", said: "to stay Guaranteed"},
		"Guaranteed when deployed":    {before: "requests: {cpu: 1, memory: $A}, limits: {cpu: 1, memory: $B}", said: "its placeholders hide", liveExtra: deployment("web", 2, "{name: app, resources: {limits: {cpu: 1, memory: 1Gi}}}")},
		"one name twice":              {before: usual + "}}, {name: app, resources: {", said: "two of its containers are named app"},
		"signed by SOPS":              {before: usual, said: "SOPS has signed", sourceExtra: "sops: {mac: x}\n"},
		"a kpt setter":                {before: "requests: {cpu: 1, memory: 1Gi # kpt-set: ${m}\n }", after: "requests: {cpu: 200m, memory: 1Gi # kpt-set: ${m}\n }", said: "a kpt setter"},
		"two VPAs":                    {before: usual, said: "has the same target", liveExtra: strings.Replace(vpa("web", "", recommends(target)), "web-vpa", "other", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			source := func(resources string) string {
				return deployment("web", 2, "{name: app, resources: {"+resources+"}}") + test.sourceExtra
			}
			if test.status == "" {
				test.status = target
			}
			if test.after == "" {
				test.after = test.before
			}
			snapshot := snapshotOf(t, Scope{}, deployment("web", 2, "{name: app}"), vpa("web", test.spec, recommends(test.status)), test.liveExtra)
			after, said := rightsized(t, source(test.before), snapshot, test.options)
			if diff := cmp.Diff(source(test.after), after); diff != "" || !strings.Contains(said, test.said) {
				t.Errorf("%s\nwant %q in:\n%s", diff, test.said, said)
			}
		})
	}
}

func TestNoEditBreaksALimitOrChangesGuaranteed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each list ascends, so that a lower index is a valid request.
	amounts := map[corev1.ResourceName][]string{"cpu": {"50m", "0.2", "1"}, "memory": {"64Mi", "300M", "1Gi"}}
	changed := map[bool]int{}
	for range 300 {
		var requests, limits []string
		for _, name := range kube.Resources {
			limit := random.IntN(3)
			if random.IntN(4) > 0 {
				requests = append(requests, fmt.Sprintf("%s: %s", name, amounts[name][random.IntN(limit+1)]))
			}
			if random.IntN(4) > 0 {
				limits = append(limits, fmt.Sprintf("%s: %s", name, amounts[name][limit]))
			}
		}
		source := deployment("web", 1, fmt.Sprintf("{name: app, resources: {requests: {%s}, limits: {%s}}}", strings.Join(requests, ", "), strings.Join(limits, ", ")))
		status := recommends(fmt.Sprintf("target: {cpu: %dm, memory: '%d'}", 1+random.IntN(1500), 1+random.IntN(1500<<20)))
		after, _ := rightsized(t, source, snapshotOf(t, Scope{}, vpa("web", "", status)), RightsizeOptions{Threshold: float64(random.IntN(3) * 10)})
		was, is := requestsAgainstLimits(t, source), requestsAgainstLimits(t, after)
		guaranteed := func(orders []int) bool { return slices.Equal(orders, []int{0, 0}) }
		if slices.Contains(is, 1) || guaranteed(was) != guaranteed(is) {
			t.Fatalf("%s\nwith %s became:\n%s", source, status, after)
		}
		if after != source {
			changed[guaranteed(was)]++
		}
	}
	if changed[true] < 20 || changed[false] < 20 {
		t.Errorf("too few edits to mean anything: %v", changed)
	}
}

// requestsAgainstLimits compares the two for each resource that has a limit.
func requestsAgainstLimits(t *testing.T, source string) (orders []int) {
	t.Helper()
	documents, err := manifest.Reader{}.Read("source", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	container := manifest.Objects(documents)[0].Pods.Template("spec.template").Container("app")
	for _, name := range kube.Resources {
		if limit, limited := container.Limits.Get(name); limited {
			request, _ := container.Request(name)
			orders = append(orders, request.Cmp(limit))
		}
	}
	return orders
}

func TestSaveKeepsAnEditMadeMeanwhile(t *testing.T) {
	path := fileWith(t, deployment("web", 1, "{name: app}"))
	plan := planOf(t, path, snapshotOf(t, Scope{}, vpa("web", "", recommends("target: {cpu: 1}"))), RightsizeOptions{})
	testtools.WriteFile(t, path, "newer")
	err := plan.Save()
	if data := testtools.ReadFile(t, path); data != "newer" || err == nil || !strings.Contains(err.Error(), "changed during this run") {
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
