package testtools

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// Outcome is how a program ended.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run runs a command to its end, with Path as its PATH.
func Run(t testing.TB, cmd *exec.Cmd) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(cmd.Environ(), "PATH="+Path())
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// MustRun is Run for a command that has to succeed. It returns stdout.
func MustRun(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	outcome := Run(t, cmd)
	if outcome.Status != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", cmd, outcome.Status, outcome.Stdout, outcome.Stderr)
	}
	return outcome.Stdout
}
