package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// timeout bounds one run of helm.
const timeout = 3 * time.Minute

// A program is the user's helm.
type program struct{ path, version string }

var supported = regexp.MustCompile(`(?m)^v?[34]\.\d+\S*`)

func findHelm(run *source.Run) (program, error) {
	return source.Once(run, "helm", func() (p program, err error) {
		if p.path, err = exec.LookPath("helm"); err != nil {
			return p, finding.Errorf(finding.Position{}, "a chart needs helm, which is not on PATH").WithFix("install Helm 3 or 4")
		}
		said, err := p.run("version", "--short")
		if p.version = string(supported.Find(said)); p.version == "" {
			return p, finding.Errorf(finding.Position{}, "%s does not say that it is Helm 3 or 4, but %.200q", p.path, cmp.Or(string(said), fmt.Sprint(err))).
				WithFix("put one of those on PATH")
		}
		return p, nil
	})
}

func runHelm(run *source.Run, args ...string) ([]byte, error) {
	helm, err := findHelm(run)
	if err != nil {
		return nil, err
	}
	return helm.run(args...)
}

// A failure is what helm said on exiting with an error.
type failure string

func (f failure) Error() string { return string(f) }

// chatter is what helm adds to its errors for a person at its own command line.
var chatter = regexp.MustCompile(`(?s)^.*?Error: |Use --debug flag.*`)

// run involves no shell. Callers write each flag as --name=value, and put "--" before any other word from a repository.
func (p program) run(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	stdout, stderr := &limitedBuffer{room: yaml.MaxInputBytes, full: cancel}, &limitedBuffer{room: 1 << 20, full: cancel}
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, time.Second
	// Debug output quotes values. A run is short, so collecting less garbage saves a good part of it.
	cmd.Env = append(os.Environ(), "HELM_DEBUG=false", "GOGC=400", "GOMEMLIMIT=1GiB")
	err := cmd.Run()
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("helm took longer than the limit of %v", timeout)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("helm wrote more than the limit of %d MiB", yaml.MaxInputBytes>>20)
	case exited:
		said := strings.Join(strings.Fields(chatter.ReplaceAllString(string(stderr.data), "")), " ")
		return nil, failure(cmp.Or(said, err.Error()))
	}
	return stdout.data, err
}

type limitedBuffer struct {
	data []byte
	room int
	full func()
}

func (b *limitedBuffer) Write(more []byte) (int, error) {
	if len(b.data)+len(more) > b.room {
		b.full()
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, more...)
	return len(more), nil
}
