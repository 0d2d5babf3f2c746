package properties

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

// A tree is a valid input and its config.
type tree struct {
	config    *profiles.Config
	documents []string
}

func drawTree(t *rapid.T) tree {
	const policy = `{containerName: "*", minAllowed: {cpu: %s, memory: %s}, maxAllowed: {cpu: %s, memory: %s}, ` +
		`controlledValues: RequestsAndLimits}`
	base := seeded.OneOf(t, "balanced", "memory", "observe")
	minCPU := seeded.OneOf(t, "33.33%", "100%", "1")
	minMemory := seeded.OneOf(t, "0.01%", "99.9%", "1Gi")
	maxCPU := seeded.OneOf(t, "100%", "333%", "1")
	maxMemory := seeded.OneOf(t, "100.01%", "1Gi")
	config, err := profiles.Parse("config", fmt.Appendf(nil, `
apiVersion: vpagen.dev/v1
kind: VPAProfiles
checks: {duplicate-vpa: warning}
profiles:
  share:
    extends: %s
    resourcePolicy:
      containerPolicies:
      - `+policy+`
rules: [{match: {kinds: [StatefulSet]}, profile: share}]
targets: [{apiVersion: apps/v1, kind: Deployment, name: w0, namespace: shop, profile: share}]
`, base, minCPU, minMemory, maxCPU, maxMemory))
	if err != nil {
		t.Fatal(err)
	}
	drawn := tree{config: config}
	drawn.add("v1", "Namespace", "shop", "", "", "")
	drawn.add("v1", "Namespace", "shop", "", "vpagen.dev/profile: "+seeded.OneOf(t, "share", "none", "null"), "")
	for i := range rapid.IntRange(1, 5).Draw(t, "workloads") {
		drawn.addWorkload(t, fmt.Sprint("w", i))
	}
	return drawn
}

func (tr *tree) add(apiVersion, kind, name, namespace, annotations, rest string) {
	const format = "apiVersion: %s\nkind: %s\n" +
		"metadata:\n  name: %s # a comment\n  namespace: %q\n  annotations: {%s}\n%s"
	tr.documents = append(tr.documents, fmt.Sprintf(format, apiVersion, kind, name, namespace, annotations, rest))
}

func (tr *tree) addWorkload(t *rapid.T, name string) {
	kind := seeded.OneOf(t, "Deployment", "StatefulSet")
	namespace := seeded.OneOf(t, "shop", "blog", "")
	annotations := "vpagen.dev/profile: " + seeded.OneOf(t, "share", "balanced", "null", "initial", "none")
	annotations += seeded.OneOf(t,
		"",
		", vpagen.dev/exclude-containers: log",
		", vpagen.dev/min-allowed: app/memory=12.5%",
		", vpagen.dev/max-allowed: cpu=150%",
		", vpagen.dev/update-mode: off",
	)
	requests := func() string {
		return seeded.OneOf(t, "{cpu: 1m, memory: 1e9}", "{cpu: 7, memory: 1.1Gi}", "{cpu: 0.0005}", "{}")
	}
	containers := fmt.Sprintf("{name: app, resources: {requests: %s}}, {name: log, resources: {limits: %s}}",
		requests(), requests())
	tr.add("apps/v1", kind, name, namespace, annotations, "spec:\n  template: {spec: {containers: ["+containers+"]}}\n")
	target := fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %s}", kind, name)
	for i := range seeded.OneOf(t, 0, 1, 2) {
		metric := seeded.OneOf(t, "resource: {name: cpu}", "resource: {name: memory}",
			"containerResource: {name: cpu, container: log}", "containerResource: {name: memory, container: app}")
		hpaSpec := "spec: {scaleTargetRef: " + target + ", metrics: [{" + metric + "}]}\n"
		tr.add("autoscaling/v2", "HorizontalPodAutoscaler", fmt.Sprint(name, "-", i), namespace, "", hpaSpec)
	}
	const managed = "  labels: {vpagen.dev/managed: \"true\"}\n"
	addVPA := func(name, annotations, labels string) {
		rest := labels + "spec: {targetRef: " + target + "}\n"
		tr.add("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", name, namespace, annotations, rest)
	}
	switch seeded.OneOf(t, "nothing", "by hand", "earlier", "earlier by another name", "rollout") {
	case "by hand":
		addVPA(name, "", "")
	case "earlier":
		addVPA(name+"-"+strings.ToLower(kind), "vpagen.dev/config: default", managed)
	case "earlier by another name":
		addVPA(name, "vpagen.dev/config: "+seeded.OneOf(t, "default", "base"), managed)
	case "rollout":
		tr.add("argoproj.io/v1alpha1", "Rollout", name, namespace, "", "spec: {workloadRef: "+target+"}\n")
	}
}

func (tr *tree) stream() []byte { return []byte(strings.Join(tr.documents, "---\n")) }

func (tr *tree) resourceList() []byte {
	list := []byte("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n")
	for _, document := range tr.documents {
		list = append(list, listItem(document)...)
	}
	return list
}

func (tr *tree) render(t *rapid.T, input []byte, onlyVPAs bool) ([]byte, fn.Result) {
	output, result := krm.Run(input, krm.Options{Config: tr.config, OnlyVPAs: onlyVPAs})
	if result.Failed() {
		t.Fatalf("a sound tree is refused: %v\n%s", result.Findings, input)
	}
	return output, result
}

// objectsIn reads a stream or a ResourceList as kustomize and kpt do, and returns its objects as sorted JSON.
func objectsIn(t rapid.TB, output []byte) (objects []string) {
	nodes, err := (&kio.ByteReader{Reader: bytes.NewReader(output), OmitReaderAnnotations: true}).Read()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, node := range nodes {
		objects = append(objects, toJSON(node))
	}
	slices.Sort(objects)
	return objects
}

func TestSecondRunChangesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tree := drawTree(t)
		first, _ := tree.render(t, seeded.OneOf(t, tree.stream(), tree.resourceList()), false)
		// Results are a log, to which each run adds.
		first, _, _ = bytes.Cut(first, []byte("results:\n"))
		second, _ := tree.render(t, first, false)
		second, _, _ = bytes.Cut(second, []byte("results:\n"))
		if diff := cmp.Diff(string(first), string(second)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestInputOrderDoesNotChangeTheVPAs(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tree := drawTree(t)
		before, _ := tree.render(t, tree.stream(), true)
		tree.documents = rapid.Permutation(tree.documents).Draw(t, "order")
		after, _ := tree.render(t, tree.stream(), true)
		if diff := cmp.Diff(objectsIn(t, before), objectsIn(t, after)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestStreamAndResourceListAgree(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tree := drawTree(t)
		stream, fromStream := tree.render(t, tree.stream(), false)
		list, fromList := tree.render(t, tree.resourceList(), false)
		if diff := cmp.Diff(objectsIn(t, stream), objectsIn(t, list)); diff != "" {
			t.Fatal(diff)
		}
		if len(fromStream.Findings) != len(fromList.Findings) {
			t.Fatalf("stream: %v\nResourceList: %v", fromStream.Findings, fromList.Findings)
		}
	})
}

// A config's name is the one free text that reaches a VPA. Labels and annotations are checked first, or refused.
func TestTextStaysAScalar(t *testing.T) {
	pieces := []string{
		"a", "\n", "---", ": ", "#", "\"", "'", "\\", "\u2028", "\x00", "&", "*", "- ", "{",
		"kind: Secret", "no", "1e3", "~", "é",
	}
	const input = `{"apiVersion": "vpagen.dev/v1", "kind": "VPAProfiles", ` +
		`"metadata": {"name": %s}, "copyLabels": ["team"]}
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "labels": {"team": %s},
 "annotations": {"vpagen.dev/profile": "observe", "vpagen.dev/name": %s}}}`
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(t, "text"), "")
		name, team, given := `"vpa"`, `"shop"`, `"web"`
		field := seeded.OneOf(t, &name, &team, &given)
		*field = toJSON(text)
		output, result := krm.Run(fmt.Appendf(nil, input, name, team, given), krm.Options{OnlyVPAs: true})
		if result.Failed() {
			if len(output) > 0 || strings.Contains(result.Findings[0].String(), "\n") {
				t.Fatalf("output %q, finding %q", output, result.Findings[0])
			}
			return
		}
		if diff := cmp.Diff(result.VPAs()[0], readVPA(t, output)); diff != "" {
			t.Fatal(diff)
		}
	})
}
