package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/lazy"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// timeout bounds one run of helm.
const timeout = 3 * time.Minute

// A program is the user's helm.
type program struct{ path, version string }

var supportedVersion = lazy.Regexp(`(?m)^v?[34]\.\d+\S*`)

func findHelm(run *source.Run) (program, error) {
	return source.Once(run, "helm", func() (p program, err error) {
		if p.path, err = exec.LookPath("helm"); err != nil {
			return p, finding.Errorf(finding.Position{}, "a chart needs helm, which is not on PATH").
				WithFix("install Helm 3 or 4")
		}
		out, err := p.run("version", "--short")
		p.version = string(supportedVersion().Find(out))
		if p.version == "" {
			return p, finding.Errorf(finding.Position{}, "%s does not say that it is Helm 3 or 4, but %.200q",
				p.path, cmp.Or(string(out), fmt.Sprint(err))).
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

// A helmError is the message of a helm that exited with an error, or whose output is not valid.
type helmError string

func (f helmError) Error() string { return string(f) }

// errorNoise matches what helm prints around an error's own message.
var errorNoise = lazy.Regexp(`(?s)^.*?Error: |Use --debug flag.*`)

// run uses no shell. So that a repository cannot inject a flag, callers write each flag as --name=value, and put "--"
// before any other word that comes from one.
func (p program) run(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	stdout := &limitedBuffer{limit: yaml.MaxInputBytes, onFull: cancel}
	stderr := &limitedBuffer{limit: 1 << 20, onFull: cancel}
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = time.Second
	// Debug output quotes values. A run is short, so collecting less garbage saves a good part of it.
	cmd.Env = append(os.Environ(), "HELM_DEBUG=false", "GOGC=400", "GOMEMLIMIT=1GiB")
	err := cmd.Run()
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("helm took longer than the limit of %v", timeout)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("helm wrote more than the limit of %d MiB", yaml.MaxInputBytes>>20)
	case exited:
		message := strings.Join(strings.Fields(errorNoise().ReplaceAllString(string(stderr.data), "")), " ")
		return nil, helmError(cmp.Or(message, err.Error()))
	}
	return stdout.data, err
}

type limitedBuffer struct {
	data   []byte
	limit  int
	onFull func()
}

func (b *limitedBuffer) Write(more []byte) (int, error) {
	if len(b.data)+len(more) > b.limit {
		b.onFull()
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, more...)
	return len(more), nil
}
