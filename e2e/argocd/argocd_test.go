// Package argocd compares vpagen with Argo CD's own manifest generation, generators and plugin server.
// It is a module of its own, to keep Argo CD out of the product's dependencies.
package argocd

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/cmpserver"
	"github.com/argoproj/argo-cd/v3/cmpserver/plugin"
	"github.com/argoproj/argo-cd/v3/common"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sirupsen/logrus"
)

// project is the top of vpagen's own repository.
var project = must(filepath.Abs("../.."))

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// TestMain starts the plugin server with the plugin.yaml that is shipped.
// It sets variables for the whole process, because Argo CD's code reads them from there.
func TestMain(m *testing.M) {
	logrus.SetOutput(io.Discard)
	scratch := must(os.MkdirTemp("", "argocd-"))
	defer func() { check(os.RemoveAll(scratch)) }()
	programs := filepath.Join(project, ".cache", "argocd")
	sockets := filepath.Join(scratch, "sockets")
	build := exec.Command("go", "build", "-C", project, "-o", filepath.Join(programs, "vpagen"), "./cmd/vpagen")
	build.Stderr = os.Stderr
	check(errors.Join(build.Run(), os.Mkdir(sockets, 0o700)))
	path := []string{programs, filepath.Join(project, ".cache", "bin"), os.Getenv("PATH")}
	for name, value := range map[string]string{
		"PATH":                       strings.Join(path, string(filepath.ListSeparator)),
		"HOME":                       scratch,
		"VPAGEN_CACHE_DIR":           filepath.Join(scratch, "cache"),
		common.EnvLogLevel:           "error",
		"KUBECONFIG":                 os.DevNull,
		common.EnvPluginSockFilePath: sockets,
		common.EnvCMPWorkDir:         scratch,
	} {
		check(os.Setenv(name, value))
	}
	config := must(plugin.ReadPluginConfig(filepath.Join(project, "examples", "argocd", "install")))
	server := must(must(cmpserver.NewServer(plugin.CMPServerInitConstants{PluginConfig: *config})).CreateGRPC())
	listener := must(net.Listen("unix", config.Address()))
	go func() { _ = server.Serve(listener) }() // if it fails, so do the tests
	defer server.Stop()
	m.Run()
}

// TestScripts gives each script a checkout of https://git.example.com/fleet,
// with the charts and the $CONFIG of e2e/repository.
func TestScripts(t *testing.T) {
	shared := filepath.Join(project, "e2e", "repository", "testdata")
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"argocd": runArgoCD, "agree": agree},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", t.TempDir())
			env.Setenv("CONFIG", filepath.Join(shared, "config.yaml"))
			env.Setenv("GIT_ALLOW_PROTOCOL", "file")
			env.Setenv("EXAMPLES", filepath.Join(project, "examples"))
			setUp := exec.Command("sh", "-c", "git init -q && git remote add origin https://git.example.com/fleet")
			setUp.Dir = env.WorkDir
			charts := os.DirFS(filepath.Join(shared, "charts"))
			return errors.Join(setUp.Run(), os.CopyFS(filepath.Join(env.WorkDir, "charts"), charts))
		},
	})
}

// argocd FILE prints all that Argo CD deploys for the Applications and ApplicationSets in a file, at any depth.
func runArgoCD(ts *testscript.TestScript, negated bool, args []string) {
	err := newCluster(ts.MkAbs("."), ts.Stdout()).deployStream(ts.ReadFile(args[0]))
	if err != nil {
		_, _ = fmt.Fprintln(ts.Stderr(), err)
	}
	if negated != (err != nil) {
		ts.Fatalf("Argo CD's error is %v", err)
	}
}

// agree FILE COUNT [CLUSTER] checks that an expansion and Argo CD's own build give the same COUNT VPAs,
// and prints them.
func agree(ts *testscript.TestScript, _ bool, args []string) {
	var deployed strings.Builder
	c, flags := newCluster(ts.MkAbs("."), &deployed), []string{"render", args[0], "--expand"}
	if len(args) > 2 {
		c.destination, flags = args[2], append(flags, "--cluster", args[2])
	}
	ts.Check(c.deployStream(ts.ReadFile(args[0])))
	render := func(stdin string, args ...string) string {
		var stderr strings.Builder
		cmd := exec.Command("vpagen", append(args, "--only-vpas", "--config", ts.Getenv("CONFIG"))...)
		cmd.Dir = ts.MkAbs(".")
		cmd.Stdin = strings.NewReader(stdin)
		cmd.Stderr = &stderr
		vpas, err := cmd.Output()
		if err != nil {
			ts.Fatalf("%s: %v\n%s", cmd, err, &stderr)
		}
		return string(vpas)
	}
	theirs := render(deployed.String())
	ours := render("", flags...)
	count := fmt.Sprint(strings.Count(ours, "\nkind: VerticalPodAutoscaler"))
	if ours != theirs || count != args[1] {
		ts.Fatalf("want %s VPAs. By expansion:\n%s\nFrom Argo CD:\n%s", args[1], ours, theirs)
	}
	_, _ = io.WriteString(ts.Stdout(), ours)
}

// If the plugin were matched by discover and not by name, Argo CD would build the folder itself and prune the VPAs.
func TestNothingIsBuiltWhileTheSidecarIsDown(t *testing.T) {
	example := filepath.Join(project, "examples", "argocd")
	application := string(must(os.ReadFile(filepath.Join(example, "application.yaml"))))
	var deployed strings.Builder
	err := newCluster(example, &deployed).deployStream(application)
	if err != nil || !strings.Contains(deployed.String(), "VerticalPodAutoscaler") {
		t.Fatalf("with the sidecar, want a VPA, got %v and:\n%s", err, &deployed)
	}
	t.Setenv(common.EnvPluginSockFilePath, t.TempDir())
	if err := newCluster(example, io.Discard).deployStream(application); err == nil {
		t.Error("without the sidecar, the app was built")
	}
}
