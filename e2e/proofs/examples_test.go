package proofs

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/stream"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

// An example is what to render under examples.
type example struct{ path, config, namespace string }

var examples = []example{
	{path: "shop"},
	{path: "ci/apps"},
	{path: "kpt", config: "kpt/vpagen.yaml"},
	{path: "kustomize/overlays/prod"},
	{path: "kustomize/overlays/staging"},
	{path: "helm/chart", config: "helm/vpagen.yaml", namespace: "shop-prod"},
	{path: "flux/app"},
	{path: "flux-charts/clusters/prod", config: "flux-charts/vpagen.yaml"},
	{path: "argocd/apps/plain"},
	{path: "argocd/apps/kustomized"},
	{path: "argocd-charts/apps", config: "argocd-charts/vpagen.yaml"},
}

// deployed returns the example's workloads and VPAs, by namespace. A target that is made elsewhere gets a stand-in.
func (e example) deployed(t *testing.T, root string) map[string]string {
	t.Helper()
	loader := (&builders.Options{Namespace: e.namespace, Expand: new(strings.Contains(e.path, "-charts/")),
		Offline: true}).Loader()
	if e.config != "" {
		loader.ConfigFile = filepath.Join(root, e.config)
	}
	input, err := loader.Load(t.Context(), []string{filepath.Join(root, e.path)})
	if err != nil {
		t.Fatal(err)
	}
	result := stream.Render(input, stream.Options{Options: fn.Options{Namespace: e.namespace}})
	if result.Failed() || len(result.VPAs()) == 0 {
		t.Fatalf("%s has no VPAs: %v", e.path, result.Findings)
	}
	texts := map[string]string{}
	for _, d := range result.Decisions {
		if d.VPA == nil {
			continue
		}
		workload := []byte(strings.Replace(testcluster.Deployment(d.Workload.Name), "Deployment", d.Workload.Kind, 1))
		if d.Index >= 0 {
			workload, _ = yaml.Encode(input.Items()[d.Index].Tree()) // what fails here has no pods later
		}
		vpa, err := stream.WriteVPAs([]*vpav1.VerticalPodAutoscaler{d.VPA})
		if err != nil {
			t.Fatal(err)
		}
		texts[d.VPA.Namespace] += "---\n" + string(workload) + "---\n" + string(vpa)
	}
	return texts
}

// renderExamples returns what each example deploys to each namespace.
// It changes the environment, so it runs as a test of its own.
func renderExamples(t *testing.T) map[string]string {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(testtools.Need(t, "helm"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(filepath.Join(testtools.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}
	folders, _ := fs.ReadDir(os.DirFS(root), ".")
	for _, folder := range folders {
		isListed := slices.ContainsFunc(examples, func(e example) bool {
			return strings.HasPrefix(e.path+"/", folder.Name()+"/")
		})
		// These render no VPA: one is input for vpagen import, and the other a dump of the shop.
		if !isListed && folder.Name() != "hand-written" && folder.Name() != "report" {
			t.Errorf("examples/%s is not listed here", folder.Name())
		}
	}
	texts := map[string]string{}
	for _, e := range examples {
		for namespace, text := range e.deployed(t, root) {
			texts[e.path+"/"+cmp.Or(namespace, "any")] = text
		}
	}
	return texts
}

func TestEachVPAOfTheExamplesGetsARecommendation(t *testing.T) {
	var texts map[string]string
	t.Run("render", func(t *testing.T) { texts = renderExamples(t) })
	c := newCluster(t)
	env := &environment{Cluster: c, recommender: c.Recommend(t, "")}
	group := newSubtests()
	defer group.wait()
	for name, text := range texts {
		group.run(t, name, func(t *testing.T) {
			want := fmt.Sprintf("%d taken, 0 refused; all", strings.Count(text, "kind: VerticalPodAutoscaler"))
			env.deploy(t, text).expect("vpas sampled", want)
		})
	}
}

// sampled names the VPAs that recommend nothing above the recommender's floor.
func (s *scenario) sampled() string {
	var lacking []string
	for _, vpa := range s.vpas() {
		targets := cmp.Or(vpa.Status.Recommendation, &vpav1.RecommendedPodResources{}).ContainerRecommendations
		if len(targets) == 0 || memory(targets[0].UncappedTarget) != "489Mi" {
			lacking = append(lacking, "not "+vpa.Name)
		}
	}
	return cmp.Or(strings.Join(lacking, ", "), "all")
}
