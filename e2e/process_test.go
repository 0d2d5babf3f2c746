package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A stage is a namespace in which vpactl runs as a process, through a tap.
type stage struct {
	*testing.T
	cluster               *testcluster.Cluster
	namespace, kubeconfig string
	tap                   testcluster.Tap
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{T: t, cluster: testcluster.Shared(t)}
	s.namespace = s.cluster.Namespace(t)
	s.kubeconfig = s.tap.Kubeconfig(t, s.cluster.Config, s.namespace)
	return s
}

func (s *stage) vpactl(args ...string) *exec.Cmd {
	return exec.Command(testtools.Vpactl(s), append(args, "--kubeconfig", s.kubeconfig)...)
}

// apply returns a command that applies the VPAs of Deployments w<from> to w<to-1>.
func (s *stage) apply(from, to int) *exec.Cmd {
	var workloads strings.Builder
	for i := from; i < to; i++ {
		workloads.WriteString(testcluster.Deployment(fmt.Sprint("w", i), "profile: observe"))
	}
	render := exec.Command(testtools.Vpagen(s))
	render.Stdin = strings.NewReader(workloads.String())
	cmd := s.vpactl("apply", "-f", "-", "--inventory", "shop", "--allow-mass-prune")
	cmd.Stdin = strings.NewReader(testtools.MustRun(s, render))
	return cmd
}

// signalMidway sends a signal to an apply of many VPAs, once the server has made the first.
func (s *stage) signalMidway(signal os.Signal) *testcluster.Process {
	midway, signalled := make(chan struct{}), make(chan struct{})
	reached := sync.OnceFunc(func() { close(midway) })
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "autoscalers/") {
			reached()
			<-signalled
		}
		return response, err
	})
	process := testcluster.Background(s, s.apply(0, 200))
	<-midway
	if err := process.Process.Signal(signal); err != nil {
		s.Error(err)
	}
	close(signalled)
	return process
}

func (s *stage) expect(text, pattern string) {
	s.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		s.Errorf("no match of %q in:\n%s", pattern, text)
	}
}

func TestKilledApplyLeaksNothing(t *testing.T) {
	s := newStage(t)
	s.signalMidway(syscall.SIGKILL).Wait()
	next := testtools.Run(t, s.apply(1000, 1001))
	s.expect(next.Stderr, "waiting for the lock")
	s.expect(next.Stdout, `1 created, \d+ pruned in`)
	s.expect(testtools.MustRun(t, exec.Command(testtools.Need(t, "kubectl"), "--kubeconfig", s.kubeconfig, "--cache-dir", t.TempDir(), "get", "vpa", "-o", "name")),
		`^\S+/w1000-deployment\n$`)
}

func TestSuspendedApplyStartsNoWriteOnAnExpiredLock(t *testing.T) {
	s := newStage(t)
	// Each worker is held with its first write done, so none is in flight when the process stops.
	var written atomic.Int32
	stopped := make(chan struct{})
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "autoscalers/") {
			written.Add(1)
			<-stopped
		}
		return response, err
	})
	first := testcluster.Background(t, s.apply(0, 400))
	testtools.Eventually(t, "every worker has written", func() bool { return written.Load() == cluster.Workers })
	err := first.Process.Signal(syscall.SIGSTOP)
	close(stopped)
	s.expect(testtools.MustRun(t, s.apply(1000, 1001)), `1 created, 32 pruned`)

	s.tap.Take()
	if err := errors.Join(err, first.Process.Signal(syscall.SIGCONT)); err != nil || first.Wait() != 1 {
		t.Errorf("the suspended run did not fail: %v", err)
	}
	s.expect(first.Output(), "lost the inventory's lock")
	for _, write := range s.tap.TakeWrites() {
		// A write of the inventory names the version that it replaces, and so cannot land.
		if !strings.HasSuffix(write, "/configmaps/shop") {
			t.Errorf("it went on to %s", write)
		}
	}
}

func TestInterruptedApplyReleasesTheLock(t *testing.T) {
	s := newStage(t)
	process := s.signalMidway(os.Interrupt)
	if status := process.Wait(); status != 1 {
		t.Errorf("exit status %d", status)
	}
	s.expect(process.Output(), `\d+ created in .*\nerror: interrupted; the same command will finish the work`)
	s.expect(testtools.MustRun(t, s.vpactl("list")), `shop +applied +200 +ready`)
}

func TestInterruptEndsTheWaitForStdin(t *testing.T) {
	s := newStage(t)
	cmd := s.vpactl("apply", "-f", "-", "--inventory", "shop")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	process := testcluster.Background(t, cmd)
	// No pipe holds this much, so the write ends only once vpactl is reading.
	_, err = stdin.Write(make([]byte, 1<<20))
	if err := errors.Join(err, process.Process.Signal(os.Interrupt)); err != nil {
		t.Fatal(err)
	}
	process.Wait()
	s.expect(process.Output(), "error: interrupted")
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// fetch returns the body of a successful answer, or "".
func fetch(address, path string) string {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		return string(body)
	}
	return ""
}

func TestStandbyTakesOverFromAKilledLeader(t *testing.T) {
	s := newStage(t)
	s.kubeconfig = s.tap.Kubeconfig(t, s.cluster.Deploy(t, "watch-live-namespaced", s.namespace, "vpactl-watch"), s.namespace)
	start := func() (process *testcluster.Process, metrics string) {
		metrics, probes := freeAddress(t), freeAddress(t)
		process = testcluster.Background(t, s.vpactl("watch", "--inventory", "live", "--live", "--leader-elect", "--watch-namespace", s.namespace,
			"--metrics-bind-address", metrics, "--health-probe-bind-address", probes))
		testtools.Eventually(t, "the watcher is healthy and ready", func() bool { return fetch(probes, "/healthz") == "ok" && fetch(probes, "/readyz") == "ok" })
		return process, metrics
	}
	optIn := func(name string) {
		s.cluster.Apply(t, s.namespace, testcluster.Deployment(name, "profile: observe"))
		testtools.Eventually(t, name+" has its VPA", func() bool { return s.cluster.VPA(t, s.namespace, name+"-deployment") != nil })
	}
	leader, _ := start()
	optIn("first")
	standby, metrics := start()
	optIn("second")
	s.expect(fetch(metrics, "/metrics"), `vpagen_vpas_created_total{reason="opted-in"} 0\n`)

	leader.Kill()
	optIn("third")
	testtools.Eventually(t, "the metrics count it", func() bool {
		return strings.Contains(fetch(metrics, "/metrics"), `vpagen_managed_vpas{profile="observe"} 3`)
	})
	exposed := fetch(metrics, "/metrics")
	s.expect(exposed, `vpagen_vpas_created_total{reason="opted-in"} 1\n`)
	checkAlertsAndDocs(t, exposed)

	if err := standby.Process.Signal(syscall.SIGTERM); err != nil || standby.Wait() != 0 {
		t.Errorf("the watcher did not stop cleanly: %v", err)
	}
	for line := range strings.Lines(standby.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
}

// checkAlertsAndDocs keeps the alert rules and the manual to the metrics that exist.
func checkAlertsAndDocs(t *testing.T, exposed string) {
	for _, file := range []string{"deploy/alerts/rules.yaml", "docs/watching.md"} {
		text, err := os.ReadFile(filepath.Join(testtools.Root(), file))
		names := regexp.MustCompile(`vpagen_\w+`).FindAllString(string(text), -1)
		if err != nil || len(names) == 0 {
			t.Errorf("%s names no metric: %v", file, err)
		}
		for _, name := range names {
			if !strings.Contains(exposed, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which the watcher does not expose", file, name)
			}
		}
	}
}

func TestWatcherListensOnLoopbackByDefault(t *testing.T) {
	s := newStage(t)
	help := testtools.MustRun(t, s.vpactl("watch", "--help"))
	s.expect(help, `--metrics-bind-address .*\(default "127.0.0.1:8080"\)`)
	s.expect(help, `--health-probe-bind-address .*\(default "127.0.0.1:8081"\)`)
}
