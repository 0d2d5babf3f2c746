package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// TestCommands runs each page's commands in one shell, in a folder like that of a release archive.
// With UPDATE_GOLDEN set, it replaces the output that a page no longer shows.
func TestCommands(t *testing.T) {
	testtools.Vpagen(t)
	testtools.Vpactl(t)
	for _, p := range readPages(t) {
		steps := p.steps()
		if len(steps) == 0 {
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			compare(t, p, steps, run(t, p, steps))
		})
	}
}

type outcome struct {
	output string
	status int
}

func compare(t *testing.T, p page, steps []step, outcomes []outcome) {
	t.Helper()
	updated := string(p.source)
	// From the end, so that an update moves no step that is still to come.
	for i, s := range slices.Backward(steps) {
		switch got := outcomes[i]; {
		case got.status != s.status():
			t.Errorf("$ %sexit status %d, want %d\n%s", s.command, got.status, s.status(), got.output)
		case !s.compared || s.shows(got.output):
		case os.Getenv("UPDATE_GOLDEN") != "":
			updated = updated[:s.start] + got.output + updated[s.end:]
		default:
			t.Errorf("$ %sprints:\n%s\nThe page shows this; run make docs:\n%s", s.command, got.output, s.output)
		}
	}
	if updated != string(p.source) {
		testtools.WriteFile(t, filepath.Join(testtools.Root(), p.path), updated)
	}
}

// prelude sends go and make to the checkout. make only plans, since make test is what runs this.
const prelude = `exec 2>&1
set -o pipefail
go() { command go -C "$CHECKOUT" "$@"; }
make() { command make --dry-run -C "$CHECKOUT" "$@"; }
trap 'status=$?' ERR
`

var endOfStep = regexp.MustCompile(`(?s)(.*?)\x1e(\d+)\n`)

func run(t *testing.T, p page, steps []step) (outcomes []outcome) {
	t.Helper()
	var script strings.Builder
	script.WriteString(prelude)
	for _, s := range steps {
		// The trap misses a failure before "&&", and $? one that is not the last.
		fmt.Fprintf(&script, "status=0\n%sprintf '\\36%%d\\n' $(($? | status))\n", s.command)
	}
	shell := exec.Command("bash", "-c", script.String())
	shell.Dir = t.TempDir()
	shell.Env = environment(t, p)
	for _, folder := range []string{"examples", "deploy"} {
		err := os.CopyFS(filepath.Join(shell.Dir, folder), os.DirFS(filepath.Join(testtools.Root(), folder)))
		if err != nil {
			t.Fatal(err)
		}
	}
	printed := testtools.MustRun(t, shell)
	for _, match := range endOfStep.FindAllStringSubmatch(printed, -1) {
		status, _ := strconv.Atoi(match[2]) // it is digits
		outcomes = append(outcomes, outcome{output: match[1], status: status})
	}
	if len(outcomes) != len(steps) {
		t.Fatalf("%d of %d commands ran:\n%s", len(outcomes), len(steps), printed)
	}
	return outcomes
}

// needsComment names the programs that a page runs, and "cluster" if it talks to one.
var needsComment = regexp.MustCompile(`<!-- needs: (.*?) -->|\z`)

// environment keeps the commands from the user's own settings and clusters.
func environment(t *testing.T, p page) []string {
	t.Helper()
	private := t.TempDir()
	kubeconfig := filepath.Join(private, "no-cluster")
	for need := range strings.FieldsSeq(string(needsComment.FindSubmatch(p.source)[1])) {
		if need == "cluster" {
			kubeconfig = testcluster.Own(t, testcluster.Options{Webhook: true}).Kubeconfig
		} else {
			testtools.Need(t, need)
		}
	}
	env := append(os.Environ(),
		"CHECKOUT="+testtools.Root(), "KUBECONFIG="+kubeconfig,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	)
	folders := []string{"GOBIN", "TMPDIR", "VPAGEN_CACHE_DIR", "HELM_DATA_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME"}
	for _, name := range folders {
		env = append(env, name+"="+private)
	}
	return env
}
