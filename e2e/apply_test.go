package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestApply runs scripts against the real API server. Each has a namespace, $NS, as its context's.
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
			tap, namespace := &testcluster.Tap{}, cluster.Namespace(t)
			env.Values["tap"] = tap
			env.Setenv("NS", namespace)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("KUBECONFIG", tap.Kubeconfig(t, cluster.Config, namespace))
			if err := os.CopyFS(filepath.Join(env.WorkDir, "shop"), os.DirFS(filepath.Join(testtools.Root(), "examples", "shop"))); err != nil {
				return err
			}
			return setUpScript(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"writes": printWrites, "exits": expectStatus, "edit": editFile},
	})
}

// printWrites prints the requests, other than reads, since it was last called.
func printWrites(ts *testscript.TestScript, _ bool, _ []string) {
	_, err := ts.Stdout().Write([]byte(strings.Join(ts.Value("tap").(*testcluster.Tap).TakeWrites(), "\n")))
	ts.Check(err)
}

// expectStatus is "exits STATUS PROGRAM ARGS...".
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// editFile is "edit FILE OLD NEW".
func editFile(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%q is not in %s", args[1], args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}
