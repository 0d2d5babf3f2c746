package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/scripts"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestApply runs scripts against the real API server. Each has its own namespace, $NS, set in its kubeconfig.
func TestApply(t *testing.T) {
	testtools.Vpagen(t)
	testtools.Vpactl(t)
	testtools.Need(t, "kubectl")
	testtools.Need(t, "kustomize")
	cluster := testcluster.Shared(t)
	cluster.EnforcePolicy(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/apply", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			tap := &testcluster.Tap{}
			namespace := cluster.Namespace(t)
			env.Values["tap"] = tap
			env.Setenv("NS", namespace)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECONFIG", tap.Kubeconfig(t, cluster.Config, namespace))
			shop := os.DirFS(filepath.Join(testtools.Root(), "examples", "shop"))
			if err := os.CopyFS(filepath.Join(env.WorkDir, "shop"), shop); err != nil {
				return err
			}
			return setUpScript(env)
		},
		Cmds: scripts.With(scripts.Commands{
			"writes": scripts.Command(0, printWrites),
			"edit":   scripts.Command(3, editFile),
		}),
	})
}

// writes prints the requests, other than reads, since it was last called.
func printWrites(ts *testscript.TestScript, _ []string) error {
	writes := ts.Value("tap").(*testcluster.Tap).TakeWrites()
	_, err := io.WriteString(ts.Stdout(), strings.Join(writes, "\n"))
	return err
}

// edit FILE OLD NEW replaces every OLD in a file, which must hold one.
func editFile(ts *testscript.TestScript, args []string) error {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		return fmt.Errorf("%q is not in %s", args[1], args[0])
	}
	return os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600)
}
