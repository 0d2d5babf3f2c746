// Package flux builds examples/flux with the package that Flux's kustomize-controller uses.
// It is a module of its own, to keep Flux out of the product's dependencies.
package flux

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const repository = "../.."

func TestMain(m *testing.M) {
	programs, err := filepath.Abs(filepath.Join(repository, ".cache", "flux"))
	if err != nil {
		log.Fatal(err)
	}
	build := exec.Command("go", "build", "-C", repository, "-o", filepath.Join(programs, "vpagen"), "./cmd/vpagen")
	build.Stderr = os.Stderr
	path := programs + string(filepath.ListSeparator) + os.Getenv("PATH")
	if err := errors.Join(build.Run(), os.Setenv("PATH", path)); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// An example is a copy of examples/flux.
type example struct {
	*testing.T
	root string
}

func newExample(t *testing.T) example {
	e := example{t, t.TempDir()}
	e.check(os.CopyFS(e.root, os.DirFS(filepath.Join(repository, "examples", "flux"))))
	return e
}

func (e example) check(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e example) make(target string) error {
	if output, err := exec.Command("make", "-C", e.root, target).CombinedOutput(); err != nil {
		return fmt.Errorf("make %s: %w\n%s", target, err, output)
	}
	return nil
}

func (e example) replace(file, old, replacement string) {
	e.Helper()
	path := filepath.Join(e.root, file)
	text := testtools.ReadFile(e, path)
	if !strings.Contains(text, old) {
		e.Fatalf("%q is not in %s", old, file)
	}
	testtools.WriteFile(e, path, strings.Replace(text, old, replacement, 1))
}

// kustomization returns the Flux Kustomization in a file under cluster.
func (e example) kustomization(name string) unstructured.Unstructured {
	file, err := os.Open(filepath.Join(e.root, "cluster", name))
	e.check(err)
	defer file.Close()
	decoder := yaml.NewYAMLToJSONDecoder(file)
	for {
		var object unstructured.Unstructured
		e.check(decoder.Decode(&object))
		if object.GetKind() == "Kustomization" {
			return object
		}
	}
}

// reconcile builds a copy of a source as the controller does, and returns a line for each object.
func (e example) reconcile(source, file string) (lines []string, err error) {
	root := e.TempDir()
	kustomization := e.kustomization(file)
	e.check(os.CopyFS(root, os.DirFS(filepath.Join(e.root, source))))
	path, _, err := unstructured.NestedString(kustomization.Object, "spec", "path")
	e.check(err)
	_, err = kustomize.NewGenerator(root, kustomization).WriteFile(filepath.Join(root, path))
	e.check(err)
	built, err := kustomize.SecureBuild(root, filepath.Join(root, path), false)
	if err != nil {
		return nil, err
	}
	for _, object := range built.Resources() {
		line := object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
		if object.GetKind() == "VerticalPodAutoscaler" {
			target, targetErr := object.GetString("spec.targetRef.name")
			mode, modeErr := object.GetString("spec.updatePolicy.updateMode")
			e.check(errors.Join(targetErr, modeErr))
			line += " " + target + " " + mode
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines, nil
}

func (e example) mustBuild(source, file string, want ...string) {
	e.Helper()
	got, err := e.reconcile(source, file)
	e.check(err)
	if !slices.Equal(got, want) {
		e.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

var everything = []string{
	"Deployment shop/web",
	"HelmRelease shop/redis",
	"HelmRepository shop/charts",
	"Namespace shop",
	"VerticalPodAutoscaler shop/redis-statefulset redis Off",
	"VerticalPodAutoscaler shop/web-deployment web InPlaceOrRecreate",
}

func TestTheCommittedFileIsCurrentAndBuilds(t *testing.T) {
	e := newExample(t)
	e.check(e.make("check"))
	e.mustBuild(".", "from-git.yaml", everything...)
}

func TestCheckFailsUntilAnOptOutIsRendered(t *testing.T) {
	e := newExample(t)
	e.replace("app/web.yaml", "profile: balanced", "profile: none")
	if err := e.make("check"); err == nil || !strings.Contains(err.Error(), "-  name: web-deployment") {
		t.Fatalf("want a failure with a diff, got %v", err)
	}
	e.check(errors.Join(e.make("vpas"), e.make("check")))
	e.mustBuild(".", "from-git.yaml", everything[:5]...)

	// Flux must also take the file once the last VPA has left it.
	e.replace("app/vpagen.yaml", "profile: observe", "profile: none")
	e.check(errors.Join(e.make("vpas"), e.make("check")))
	e.mustBuild(".", "from-git.yaml", everything[:4]...)
}

func TestTheArtifactBuilds(t *testing.T) {
	e := newExample(t)
	e.check(e.make("artifact"))
	e.mustBuild("artifact", "from-oci.yaml", everything...)
}

func TestTargetNamespaceMovesTheVPAsToo(t *testing.T) {
	e := newExample(t)
	e.replace("cluster/from-git.yaml", "prune: true", "targetNamespace: other")
	var want []string
	for _, line := range everything {
		want = append(want, strings.Replace(line, "shop", "other", 1))
	}
	e.mustBuild(".", "from-git.yaml", want...)
}

func TestNamePrefixDoesNotReachTheTargets(t *testing.T) {
	e := newExample(t)
	e.replace("cluster/from-git.yaml", "prune: true", "namePrefix: p-")
	got, err := e.reconcile(".", "from-git.yaml")
	e.check(err)
	if !slices.Contains(got, "VerticalPodAutoscaler shop/p-web-deployment web InPlaceOrRecreate") {
		t.Errorf("docs/guides/flux.md warns of a stale target, but Flux built:\n%s", strings.Join(got, "\n"))
	}
}

// This is why the VPAs are rendered before Flux sees them.
func TestFluxRefusesTheFunction(t *testing.T) {
	e := newExample(t)
	e.replace("app/kustomization.yaml", "resources:", "transformers: [vpagen.yaml]\nresources:")
	e.replace("app/vpagen.yaml", "  name: shop\n",
		"  name: shop\n  annotations: {config.kubernetes.io/function: 'exec: {path: vpagen}'}\n")
	_, err := e.reconcile(".", "from-git.yaml")
	if err == nil || !strings.Contains(err.Error(), "external plugins disabled") {
		t.Fatalf("want a refusal of plugins, got %v", err)
	}
	// vpagen builds such a folder all the same, so the artifact still works.
	e.check(e.make("artifact"))
	e.mustBuild("artifact", "from-oci.yaml", everything...)
}
