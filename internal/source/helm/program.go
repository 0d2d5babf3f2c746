package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"github.com/vpagen/vpagen/internal/child"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
)

// timeout bounds one run of helm.
const timeout = 3 * time.Minute

// A program is the user's helm.
type program struct {
	child.Command
	version string
}

// supported starts at the first release with --skip-schema-validation.
const supported, supportedInWords = ">= 3.16, < 5", "Helm 3.16 or later, or Helm 4"

var versionWord = regexp.MustCompile(`(?m)^(v?\d+\.\d+)\S*|\z`)

func findHelm(run *source.Run) (program, error) {
	return source.Once(run, "helm", func() (p program, err error) {
		if p.Path, err = exec.LookPath("helm"); err != nil {
			return p, finding.Errorf(finding.Position{}, "a chart needs helm, which is not on PATH").
				WithFix("install " + supportedInWords)
		}
		// Debug output quotes values. A run is short, so collecting less garbage saves a good part of it.
		p.Env = []string{"HELM_DEBUG=false", "GOGC=400", "GOMEMLIMIT=1GiB"}
		out, err := p.run(run.Context(), run, "version", "--short")
		match := versionWord.FindStringSubmatch(string(out))
		p.version = match[0]
		if source.Loose.Highest(match[1:], supported) < 0 {
			return p, finding.Errorf(finding.Position{}, "%s is no release that works, as its version is %.200q",
				p.Path, cmp.Or(p.version, string(out), fmt.Sprint(err))).
				WithFix("put " + supportedInWords + " on PATH")
		}
		return p, nil
	})
}

// A helmError is the message of a helm that exited with an error, or whose output is not valid.
type helmError string

func (f helmError) Error() string { return string(f) }

// errorNoise matches what helm prints around an error's own message.
var errorNoise = regexp.MustCompile(`^.*?Error: | ?Use --debug flag.*`)

func (p program) run(ctx context.Context, run *source.Run, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("helm took longer than the limit of %v", timeout))
	defer cancel()
	stdout, err := run.Output(ctx, p.Command, args...)
	if failure, exited := errors.AsType[child.Failure](err); exited {
		return nil, helmError(errorNoise.ReplaceAllString(string(failure), ""))
	}
	return stdout, err
}
