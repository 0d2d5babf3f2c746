// Package child runs the user's helm and git.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vpagen/vpagen/internal/yaml"
)

// gitLocals tie Git to one repository, and Git gives them to its hooks. A child that kept them would work on the
// user's repository instead of its own. As in Git's own submodule commands, GIT_CONFIG_COUNT and
// GIT_CONFIG_PARAMETERS stay: they carry logins and name no repository.
var gitLocals = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE", "GIT_NO_REPLACE_OBJECTS",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE",
	"GIT_WORK_TREE",
}

// ForgetGit keeps Git's local variables from the children that libraries start, such as a kubeconfig's credential
// plugin. Only a main package should call this.
func ForgetGit() {
	for _, name := range gitLocals {
		_ = os.Unsetenv(name) // fails only for a malformed name
	}
}

// Failure is the error of a program that exited with one. Its text is what the program wrote to stderr.
type Failure string

func (f Failure) Error() string { return string(f) }

// Command is a program to run, with no shell and no terminal.
type Command struct {
	Path string
	// Env has variables to add.
	Env []string
}

// Output returns what the program wrote to stdout. If the context ends, so do the program and its own children.
// So that a repository cannot inject a flag, write each flag as --name=value, and put "--" before any other word
// that comes from one.
func (c Command) Output(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout := &limitedBuffer{limit: yaml.MaxInputBytes, program: filepath.Base(c.Path), stop: cancel}
	stderr := &limitedBuffer{limit: 1 << 20, program: stdout.program, stop: cancel}
	cmd := exec.CommandContext(ctx, c.Path, args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isGitLocal), c.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case exited:
		return nil, Failure(cmp.Or(strings.Join(strings.Fields(string(stderr.data)), " "), err.Error()))
	case errors.Is(err, exec.ErrWaitDelay):
		// It succeeded, and left a helper running, such as ssh's control master.
		return stdout.data, nil
	}
	return stdout.data, err
}

func isGitLocal(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains(gitLocals, name)
}

type limitedBuffer struct {
	data    []byte
	limit   int
	program string
	stop    context.CancelCauseFunc
}

func (b *limitedBuffer) Write(more []byte) (int, error) {
	if len(b.data)+len(more) > b.limit {
		b.stop(fmt.Errorf("%s wrote more than the limit of %d MiB", b.program, b.limit>>20))
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, more...)
	return len(more), nil
}
