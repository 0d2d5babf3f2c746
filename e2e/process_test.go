package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// A harness is a namespace in which vpactl runs as a process, through a tap.
type harness struct {
	*testing.T
	cluster               *testcluster.Cluster
	namespace, kubeconfig string
	tap                   testcluster.Tap
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	h := &harness{T: t, cluster: testcluster.Shared(t)}
	h.namespace = h.cluster.Namespace(t)
	h.kubeconfig = h.tap.Kubeconfig(t, h.cluster.Config, h.namespace)
	return h
}

func (h *harness) vpactl(args ...string) *exec.Cmd {
	return exec.Command(testtools.Vpactl(h), append(args, "--kubeconfig", h.kubeconfig)...)
}

// apply returns a command that applies the VPAs of Deployments w<from> to w<to-1>.
func (h *harness) apply(from, to int) *exec.Cmd {
	var workloads strings.Builder
	for i := from; i < to; i++ {
		workloads.WriteString(testcluster.Deployment(fmt.Sprint("w", i), "profile: observe"))
	}
	render := exec.Command(testtools.Vpagen(h))
	render.Stdin = strings.NewReader(workloads.String())
	cmd := h.vpactl("apply", "-f", "-", "--inventory", "shop", "--allow-mass-prune")
	cmd.Stdin = strings.NewReader(testtools.MustRun(h, render))
	return cmd
}

func isVPAWrite(r *http.Request) bool {
	return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "autoscalers/")
}

// signalMidway sends a signal to an apply of many VPAs, once the server has made the first.
func (h *harness) signalMidway(signal os.Signal) *testcluster.Process {
	midway, signalled := make(chan struct{}), make(chan struct{})
	reached := sync.OnceFunc(func() { close(midway) })
	h.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if isVPAWrite(r) {
			reached()
			<-signalled
		}
		return response, err
	})
	process := testcluster.Background(h, h.apply(0, 200))
	<-midway
	if err := process.Process.Signal(signal); err != nil {
		h.Error(err)
	}
	close(signalled)
	return process
}

func (h *harness) expect(text, pattern string) {
	h.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		h.Errorf("no match of %q in:\n%s", pattern, text)
	}
}

func TestKilledApplyLeaksNothing(t *testing.T) {
	h := newHarness(t)
	h.signalMidway(syscall.SIGKILL).Wait()
	next := testtools.Run(t, h.apply(1000, 1001))
	h.expect(next.Stderr, "waiting for the lock")
	h.expect(next.Stdout, `1 created, \d+ pruned in`)
	kubectl := exec.Command(testtools.Need(t, "kubectl"),
		"--kubeconfig", h.kubeconfig, "--cache-dir", t.TempDir(), "get", "vpa", "-o", "name")
	h.expect(testtools.MustRun(t, kubectl), `^\S+/w1000-deployment\n$`)
}

func TestSuspendedApplyStartsNoWriteOnAnExpiredLock(t *testing.T) {
	h := newHarness(t)
	// Each worker is held with its first write done, so none is in flight when the process stops.
	var written atomic.Int32
	stopped := make(chan struct{})
	h.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if isVPAWrite(r) {
			written.Add(1)
			<-stopped
		}
		return response, err
	})
	first := testcluster.Background(t, h.apply(0, 400))
	testtools.Eventually(t, "every worker has written", func() bool { return written.Load() == cluster.Workers })
	err := first.Suspend()
	close(stopped)
	h.expect(testtools.MustRun(t, h.apply(1000, 1001)), `1 created, 32 pruned`)

	h.tap.Take()
	if err := errors.Join(err, first.Process.Signal(syscall.SIGCONT)); err != nil || first.Wait() != 1 {
		t.Errorf("the suspended run did not fail: %v", err)
	}
	h.expect(first.Output(), "lost the inventory's lock")
	for _, write := range h.tap.TakeWrites() {
		// A write of the inventory names the version that it replaces, and so cannot land.
		if !strings.HasSuffix(write, "/configmaps/shop") {
			t.Errorf("it went on to %s", write)
		}
	}
}

func TestInterruptedApplyReleasesTheLock(t *testing.T) {
	h := newHarness(t)
	process := h.signalMidway(os.Interrupt)
	if status := process.Wait(); status != 1 {
		t.Errorf("exit status %d", status)
	}
	h.expect(process.Output(), `\d+ created in .*\nerror: interrupted; the same command will finish the work`)
	h.expect(testtools.MustRun(t, h.vpactl("list")), `shop +applied +200 +ready`)
}

func TestInterruptEndsTheWaitForStdin(t *testing.T) {
	h := newHarness(t)
	cmd := h.vpactl("apply", "-f", "-", "--inventory", "shop")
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
	h.expect(process.Output(), "error: interrupted")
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
	h := newHarness(t)
	account := h.cluster.Deploy(t, "watch-live-namespaced", h.namespace, "vpactl-watch")
	h.kubeconfig = h.tap.Kubeconfig(t, account, h.namespace)
	start := func() (process *testcluster.Process, metrics string) {
		metrics, probes := testtools.FreeAddress(t), testtools.FreeAddress(t)
		process = testcluster.Background(t, h.vpactl(
			"watch", "--inventory", "live", "--live", "--leader-elect", "--watch-namespace", h.namespace,
			"--metrics-bind-address", metrics, "--health-probe-bind-address", probes))
		testtools.Eventually(t, "the watcher is healthy and ready", func() bool {
			return fetch(probes, "/healthz") == "ok" && fetch(probes, "/readyz") == "ok"
		})
		return process, metrics
	}
	optIn := func(name string) {
		h.cluster.Apply(t, h.namespace, testcluster.Deployment(name, "profile: observe"))
		testtools.Eventually(t, name+" has its VPA", func() bool {
			return h.cluster.VPA(t, h.namespace, name+"-deployment") != nil
		})
	}
	leader, _ := start()
	optIn("first")
	standby, metrics := start()
	optIn("second")
	h.expect(fetch(metrics, "/metrics"), `vpagen_vpas_created_total{reason="opted-in"} 0\n`)

	leader.Kill()
	optIn("third")
	testtools.Eventually(t, "the metrics count it", func() bool {
		return strings.Contains(fetch(metrics, "/metrics"), `vpagen_managed_vpas{profile="observe"} 3`)
	})
	exposed := fetch(metrics, "/metrics")
	h.expect(exposed, `vpagen_vpas_created_total{reason="opted-in"} 1\n`)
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

// checkAlertsAndDocs checks that the alert rules and the manual name only metrics that the watcher exposes.
func checkAlertsAndDocs(t *testing.T, exposed string) {
	for _, file := range []string{"deploy/alerts/rules.yaml", "docs/reference/watcher.md"} {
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
	h := newHarness(t)
	help := testtools.MustRun(t, h.vpactl("watch", "--help"))
	h.expect(help, `--metrics-bind-address .*\(default "127.0.0.1:8080"\)`)
	h.expect(help, `--health-probe-bind-address .*\(default "127.0.0.1:8081"\)`)
}
