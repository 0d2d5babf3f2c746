package helmfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/child"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
)

// timeout bounds one run of helmfile.
const timeout = 3 * time.Minute

// A program is the user's helmfile, set up for one file and one environment.
type program struct {
	child.Command
	run   *source.Run
	tree  *tree
	flags []string
	// lacking has the variables that get a stand-in.
	lacking []string
}

// nowhere is a proxy that cannot be reached, for the clients within helmfile that no switch turns off.
const nowhere = "http://127.0.0.1:0"

func newProgram(run *source.Run, file string) (p program, err error) {
	if p.Path, err = exec.LookPath("helmfile"); err != nil {
		return p, finding.Errorf(finding.Position{}, "this needs helmfile, which is not on PATH").WithFix("install it")
	}
	top := run.Checkout("")
	if !source.Contains(top, file) {
		top = source.CheckoutOf(file)
	}
	if p.tree, err = treeOf(run, top); err != nil {
		return p, err
	}
	// With one empty chart for all releases, helmfile downloads none, and still prints each one's own.
	chart, err := run.Write(source.Files{"Chart.yaml": []byte("{apiVersion: v2, name: none, version: 0.0.0}")}, nil)
	p.run = run
	p.flags = []string{"--quiet", "--no-color", "--allow-no-matching-release", "--chart=" + chart,
		"--file=" + p.tree.inside(Located(file)), "--environment=" + EnvironmentOf(run.Cluster)}
	p.Env = []string{"KUBECONFIG=" + os.DevNull, "HELMFILE_UPGRADE_NOTICE_DISABLED=true", "HELMFILE_DEBUG=false"}
	if run.Cluster.Position.File != "" {
		p.Env = append(p.Env, "HELMFILE_NAMESPACE=", "HELMFILE_KUBE_CONTEXT=") // the config says it all
	}
	if run.Offline {
		p.Env = append(p.Env, "HELMFILE_DISABLE_INSECURE_FEATURES=true", "HTTP_PROXY="+nowhere, "HTTPS_PROXY="+nowhere,
			"NO_PROXY=", "no_proxy=", "GIT_ALLOW_PROTOCOL=file")
	}
	p.addVariables()
	return p, err
}

func (p *program) addVariables() {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.tree.required))) {
		switch _, isDeclared := p.run.Cluster.Variables[name]; {
		case isDeclared:
		case os.Getenv(name) == "":
			p.Env, p.lacking = append(p.Env, name+"="+source.Unknown), append(p.lacking, name)
		default:
			p.run.MarkSecret(os.Getenv(name))
		}
	}
	for name, value := range p.run.Cluster.Variables {
		p.Env = append(p.Env, name+"="+value)
	}
}

func (p program) warnOfLacking() finding.List {
	if len(p.lacking) == 0 {
		return nil
	}
	return finding.List{checks.ClusterValue.Finding(finding.Position{},
		"set those that decide a name, a size or a condition, in the environment or under the cluster's variables",
		"a stand-in takes the place of %d required variables: %.200s", len(p.lacking), strings.Join(p.lacking, ", "))}
}

// build returns what helmfile makes of its files.
func (p program) build(flags ...string) ([]state, error) {
	limit := fmt.Errorf("helmfile took longer than the limit of %v", timeout)
	ctx, cancel := context.WithTimeoutCause(p.run.Context(), timeout, limit)
	defer cancel()
	text, err := p.run.Output(ctx, p.Command, slices.Concat(p.flags, []string{"build"}, flags)...)
	if failure, exited := errors.AsType[child.Failure](err); exited {
		fix := "mend that; helmfile build shows it too, unless it needs a hook or a cluster, which it does not get here"
		if strings.Contains(string(failure), "INSECURE") {
			fix = "run without --offline, under which helmfile runs no command and reads no further file"
		}
		return nil, finding.Errorf(finding.Position{}, "helmfile: %.600s", p.tree.outside(string(failure))).WithFix(fix)
	}
	if err != nil {
		return nil, err
	}
	return parseStates(p.tree.outside(string(text)))
}
