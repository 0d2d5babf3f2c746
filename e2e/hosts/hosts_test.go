// Package hosts runs the folders under examples through the tools that they are for.
// Each script under testdata shows one behaviour.
package hosts

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

type script = *testscript.TestScript

var commands = scripts.With(scripts.Commands{
	"argocd":     scripts.Command(2, generate),
	"workflow":   scripts.Command(2, runJob),
	"pre-commit": scripts.Command(1, runHooks),
})

// decode reads a YAML file into a struct with json tags.
func decode[T any](ts script, file string) (value T) {
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(file)), &value))
	return value
}

func TestMain(m *testing.M) { testcluster.Main(m) }

func TestKustomize(t *testing.T) {
	runScripts(t, "kustomize", needs("kustomize"), withCluster, withVpactl)
}
func TestKpt(t *testing.T)       { runScripts(t, "kpt", needs("kpt")) }
func TestArgoCD(t *testing.T)    { runScripts(t, "argocd", needs("kustomize")) }
func TestHelm(t *testing.T)      { runScripts(t, "helm", needs("helm"), withCluster, withVpactl) }
func TestHelm3(t *testing.T)     { runScripts(t, "helm3", needs("helm3"), withCluster, withVpactl) }
func TestCI(t *testing.T)        { runScripts(t, "ci", withCluster, withVpactl) }
func TestMigrating(t *testing.T) { runScripts(t, "migrating", withCluster, withVpactl) }

// An option provides something that a folder's scripts need, and returns variables for them.
type option func(*testing.T) map[string]string

func needs(program string) option {
	return func(t *testing.T) map[string]string {
		testtools.Need(t, program)
		return nil
	}
}

func withVpactl(t *testing.T) map[string]string {
	testtools.Vpactl(t)
	return nil
}

func withCluster(t *testing.T) map[string]string {
	testtools.Need(t, "kubectl")
	return map[string]string{"KUBECONFIG": testcluster.Shared(t).Kubeconfig}
}

// fakeDocker stands in for a container engine, so that no script reaches a real one.
// It notes how it was called, and runs what the image would.
const fakeDocker = "#!/bin/sh\necho \"$@\" >\"$WORK/engine.log\"\nexec vpagen\n"

func runScripts(t *testing.T, folder string, options ...option) {
	t.Parallel()
	testtools.Vpagen(t)
	variables := map[string]string{"ROOT": testtools.Root()}
	for _, provide := range options {
		maps.Copy(variables, provide(t))
	}
	fakes := t.TempDir()
	if err := os.WriteFile(filepath.Join(fakes, "docker"), []byte(fakeDocker), 0o755); err != nil {
		t.Fatal(err)
	}
	variables["PATH"] = fakes + string(filepath.ListSeparator) + testtools.Path()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", folder), RequireExplicitExec: true, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			for name, value := range variables {
				env.Setenv(name, value)
			}
			return nil
		},
	})
}
