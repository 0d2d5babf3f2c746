// Package recommend tests report and rightsize as built programs, with VPA's own recommender.
package recommend

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testdump"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

// Each script shows one behaviour that needs no cluster.
func TestScripts(t *testing.T) { runScripts(t, "testdata") }

// runScripts takes variables as NAME=VALUE.
func runScripts(t *testing.T, folder string, variables ...string) {
	testtools.Vpactl(t)
	testtools.Vpagen(t)
	testtools.Need(t, "helm")
	testtools.Need(t, "helmfile")
	// deploy builds charts in this process. t.Setenv is not for tests that run in parallel.
	err := errors.Join(os.Setenv("PATH", testtools.Path()), os.Setenv("VPAGEN_CACHE_DIR", t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 folder,
		RequireExplicitExec: true,
		Cmds:                scripts.With(commands),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return setUpScript(env)
		},
	})
}

// boldPolicy takes each target as it is. A script with usage has it, unless it has a config of its own.
const boldPolicy = "{apiVersion: vpagen.dev/v1, kind: VPAProfiles, " +
	"rightsize: {cpu: {maxCut: 100%, round: 1m}, memory: {maxCut: 100%, round: 1Mi}}}\n"

func writeFile(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

func setUpScript(env *testscript.Env) error {
	env.Setenv("VPAGEN_CACHE_DIR", filepath.Join(env.WorkDir, ".cache"))
	env.Setenv("PATH", testtools.Path())
	env.Setenv("DUMP", exampleDump)
	env.Setenv("AS_OF", "--as-of="+testdump.Date)
	config := filepath.Join(env.WorkDir, "vpagen.yaml")
	usages, err := filepath.Glob(filepath.Join(env.WorkDir, "*.usage"))
	if _, missing := os.Stat(config); missing != nil && len(usages) > 0 {
		err = writeFile(config, boldPolicy)
	}
	return errors.Join(
		err,
		os.CopyFS(filepath.Join(env.WorkDir, "charts"), os.DirFS("testdata/charts")),
		os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS(exampleShop)),
	)
}

var (
	exampleShop = filepath.Join(testtools.Root(), "examples", "shop")
	exampleDump = filepath.Join(testtools.Root(), "examples", "report", "cluster.yaml")
)

// copyOfShop returns a folder with the example, set to deploy into a namespace.
func copyOfShop(t *testing.T, namespace string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(exampleShop)); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "kustomization.yaml")
	kustomization := testtools.ReadFile(t, path)
	testtools.WriteFile(t, path, strings.Replace(kustomization, "namespace: shop", "namespace: "+namespace, 1))
	return folder
}

func render(t *testing.T, folder string) string {
	t.Helper()
	return testtools.MustRun(t, exec.Command(testtools.Vpagen(t), "render", folder))
}

func mustHave(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// awaitVPAs waits until a namespace has that many VPAs, and all are ready.
func awaitVPAs(
	t *testing.T, c *testcluster.Cluster, namespace string, count int, ready func(vpav1.VerticalPodAutoscaler) bool,
) {
	t.Helper()
	testtools.Eventually(t, "the VPAs are ready", func() bool {
		var list vpav1.VerticalPodAutoscalerList
		if err := c.Client.List(t.Context(), &list, client.InNamespace(namespace)); err != nil {
			t.Fatal(err)
		}
		isNotReady := func(v vpav1.VerticalPodAutoscaler) bool { return !ready(v) }
		return len(list.Items) == count && !slices.ContainsFunc(list.Items, isNotReady)
	})
}

func hasStatus(v vpav1.VerticalPodAutoscaler) bool { return len(v.Status.Conditions) > 0 }
