package recommend

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A checkout is a generated repository, with what its generator knows of it.
type checkout struct {
	*testing.T
	random       *rand.Rand
	top          string
	environments []*environment
}

type environment struct {
	name, host string
	// entry is where its deployment starts, and overlay what kustomize builds for it.
	entry, overlay string
	// values has the files of Argo CD's release.
	values []string
	// hasHook is true if its release has a Job, with the same sizes and no evidence.
	hasHook bool
	// isLinked is true if another has the same overlay.
	isLinked bool
}

// followsLinks is false for Flux, whose artifacts have none.
func (e *environment) followsLinks() bool { return e.host != "flux" }

const (
	workloadFormat = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\n" +
		"spec: {template: {spec: {containers: [{name: app, resources: %s}]}}}\n"
	releaseFormat = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: api}\n" +
		"spec:\n  chart: {spec: {chart: charts/app, sourceRef: " + fluxSource + "}}\n  values: %s\n"
	fluxFormat = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n" +
		"metadata: {name: apps, namespace: flux-system}\nspec: {path: %s, sourceRef: " + fluxSource + "}\n"
	fluxSource = "{kind: GitRepository, name: flux-system, namespace: flux-system}"
	argoFormat = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s, namespace: argocd}\n" +
		"spec:\n  destination: {name: %s, namespace: shop}\n  source: {repoURL: " + repository + ", %s}\n"
	jsonPatchFormat = `{target: {kind: Deployment}, patch: "- op: replace\n` +
		`  path: /spec/template/spec/containers/0/resources\n  value: %s\n"}`
	repository = "https://git.example.com/fleet"
	hook       = "{{ if and .Values.hook .Release.IsUpgrade }}\n" +
		"apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\n" +
		"spec: {template: {spec: {containers: [{name: app, resources: {{ toJson .Values.resources }} }]}}}\n{{ end }}\n"
)

// hasOwnLayer reports whether a workload can get a size that no other gets.
func (e *environment) hasOwnLayer(name string) bool {
	if name == "web" {
		return !e.isLinked || e.host == "argocd"
	}
	return !e.hasHook || e.host == "argocd"
}

func (c *checkout) oneIn(n int) bool { return c.random.IntN(n) == 0 }

func (c *checkout) write(name, format string, args ...any) {
	testtools.WriteFile(c, filepath.Join(c.top, name), fmt.Sprintf(format, args...))
}

func (c *checkout) link(name, target string) {
	c.write(filepath.Dir(name)+"/README", "")
	if err := os.Symlink(target, filepath.Join(c.top, name)); err != nil {
		c.Fatal(err)
	}
}

func (c *checkout) anyResources() string {
	requests := fmt.Sprintf("requests: {cpu: %dm, memory: %dMi}", 600+c.random.IntN(3)*200, 512<<c.random.IntN(2))
	if c.oneIn(2) {
		requests += ", limits: {memory: 1Gi}"
	}
	return "{" + requests + "}"
}

func newCheckout(t *testing.T, seed uint64) *checkout {
	c := &checkout{T: t, random: rand.New(rand.NewPCG(seed, 1)), top: t.TempDir()}
	c.write(".git/HEAD", "ref: refs/heads/main\n")
	if err := os.CopyFS(filepath.Join(c.top, "charts"), os.DirFS("testdata/charts")); err != nil {
		t.Fatal(err)
	}
	c.write("charts/app/templates/hook.yaml", hook)
	c.write("base/web/kustomization.yaml", "resources: [web.yaml]\n")
	c.write("base/web/web.yaml", workloadFormat, "web", c.anyResources())
	c.write("base/api/kustomization.yaml", "resources: [api.yaml]\n")
	c.write("base/api/api.yaml", releaseFormat, "{resources: "+c.anyResources()+"}")
	c.write("components/large/kustomization.yaml", "kind: Component\npatches: ["+jsonPatchFormat+"]\n",
		c.anyResources())
	c.write("values/common.yaml", "resources: %s\n", c.anyResources())
	for _, name := range []string{"dev", "non-prod", "prod"}[c.random.IntN(2):] {
		c.add(&environment{name: name, host: []string{"kustomize", "flux", "argocd"}[c.random.IntN(3)]})
	}
	return c
}

func (c *checkout) add(e *environment) {
	e.overlay = "overlays/" + e.name
	isTwin := func(other *environment) bool { return other.host == e.host }
	if i := slices.IndexFunc(c.environments, isTwin); i >= 0 && e.followsLinks() && c.oneIn(2) {
		c.link(e.overlay, c.environments[i].name)
		e.isLinked, c.environments[i].isLinked = true, true
	} else {
		c.writeOverlay(e)
	}
	e.entry = "clusters/" + e.name
	switch e.host {
	case "kustomize":
		e.entry = e.overlay
	case "flux":
		c.write(e.entry+"/apps.yaml", fluxFormat, e.overlay)
	case "argocd":
		e.values = []string{"/values/common.yaml"}
		if c.oneIn(2) {
			e.values = append(e.values, "/values/"+e.name+".yaml")
			c.write(e.values[1], "%s\n", c.ownValues(e))
		}
		c.write(e.entry+"/web.yaml", argoFormat, "web", e.name, "path: "+e.overlay)
		c.write(e.entry+"/api.yaml", argoFormat, "api", e.name,
			"path: charts/app, helm: {valueFiles: ["+strings.Join(e.values, ", ")+"]}")
	}
	c.environments = append(c.environments, e)
}

func (c *checkout) ownValues(e *environment) string {
	e.hasHook = c.oneIn(4)
	return fmt.Sprintf("{hook: %v, resources: %s}", e.hasHook, c.anyResources())
}

func (c *checkout) writeOverlay(e *environment) {
	resources, patches := []string{"../../base/web"}, []string{}
	if e.followsLinks() && c.oneIn(3) {
		resources[0] = "linked"
		c.link(e.overlay+"/linked", "../../base/web")
	}
	components := ""
	switch own := []string{c.anyResources(), "{requests: {cpu: 700m}}"}[c.random.IntN(2)]; c.random.IntN(7) {
	case 0, 1:
		patches = append(patches, "{path: web.yaml}")
		c.write(e.overlay+"/web.yaml", workloadFormat, "web", own)
	case 2:
		patches = append(patches, fmt.Sprintf("{patch: %q}", fmt.Sprintf(workloadFormat, "web", own)))
	case 3:
		patches = append(patches, fmt.Sprintf(jsonPatchFormat, own))
	case 4:
		components = "../../components/large"
	}
	if e.host == "flux" {
		resources = append(resources, "../../base/api")
		if c.oneIn(2) {
			patches = append(patches, "{path: api.yaml}")
			c.write(e.overlay+"/api.yaml", releaseFormat, c.ownValues(e))
		}
	}
	c.write(e.overlay+"/kustomization.yaml", "namespace: shop\nresources: [%s]\ncomponents: [%s]\npatches: [%s]\n",
		strings.Join(resources, ", "), components, strings.Join(patches, ", "))
}

// A built object is a workload, or a deployer.
type built struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Template corev1.PodTemplateSpec
		Values   json.RawMessage
		Patches  json.RawMessage
		Source   struct {
			Kustomize struct{ Patches json.RawMessage }
			Helm      struct{ ValuesObject json.RawMessage }
		}
	}
}

// build returns the resources of each workload of an environment, by the real kustomize and helm.
func (c *checkout) build(e *environment) map[string]corev1.ResourceRequirements {
	sizes := map[string]corev1.ResourceRequirements{}
	var run func(program, stdin string, args ...string)
	// Argo CD renders every release as a first install.
	template := []string{"template", "api", "charts/app", fmt.Sprint("--is-upgrade=", e.host == "flux")}
	run = func(program, stdin string, args ...string) {
		cmd := exec.Command(testtools.Need(c, program), args...)
		cmd.Dir, cmd.Stdin = c.top, strings.NewReader(stdin)
		for text := range strings.SplitSeq(testtools.MustRun(c, cmd), "---\n") {
			var o built
			if err := sigsyaml.Unmarshal([]byte(text), &o); err != nil {
				c.Fatal(err)
			}
			if o.Kind == "HelmRelease" {
				run("helm", string(o.Spec.Values), append(template, "--values", "-")...)
			} else if o.Kind != "" {
				sizes[o.Metadata.Name] = o.Spec.Template.Spec.Containers[0].Resources
			}
		}
	}
	run("kustomize", "", "build", c.withDeployersPatches(e))
	if e.values != nil {
		application := c.read(e.entry + "/api.yaml")
		run("helm", string(application.Spec.Source.Helm.ValuesObject),
			append(template, "--values", "."+strings.Join(e.values, ",.")+",-")...)
	}
	return sizes
}

func (c *checkout) read(file string) (o built) {
	if err := sigsyaml.Unmarshal([]byte(testtools.ReadFile(c, filepath.Join(c.top, file))), &o); err != nil {
		c.Fatal(err)
	}
	return o
}

// withDeployersPatches returns a folder that builds an overlay as its host would.
func (c *checkout) withDeployersPatches(e *environment) string {
	var patches json.RawMessage
	switch e.host {
	case "flux":
		patches = c.read(e.entry + "/apps.yaml").Spec.Patches
	case "argocd":
		patches = c.read(e.entry + "/web.yaml").Spec.Source.Kustomize.Patches
	}
	folder := c.TempDir()
	overlay, _ := filepath.Rel(folder, filepath.Join(c.top, e.overlay)) // both are absolute
	testtools.WriteFile(c, filepath.Join(folder, "kustomization.yaml"),
		fmt.Sprintf("resources: [%s]\npatches: %s\n", overlay, patches))
	return folder
}
