package testcluster

import (
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Loop is a part of VPA that works in passes.
type Loop struct {
	*Process
	address string
}

// Update runs VPA's own updater until the test ends. The cluster needs Options.Pods.
func (c *Cluster) Update(t testing.TB) *Loop {
	t.Helper()
	return c.loop(t, "updater", []string{"--updater-interval", "1s", "--use-admission-controller-status=false", "--feature-gates", gates})
}

func (c *Cluster) loop(t testing.TB, part string, flags []string) *Loop {
	t.Helper()
	program, err := testtools.Build(vpaModule + "/pkg/" + part)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	flags = append(flags, "--kubeconfig", c.Kubeconfig, "--address", address, "--kube-api-qps", "1000", "--kube-api-burst", "1000")
	return &Loop{Background(t, exec.Command(program, flags...)), address}
}

var passCount = regexp.MustCompile(`execution_latency_seconds_count\{step="total"\} (\d+)`)

// passes is zero until the program serves its metrics.
func (l *Loop) passes(t testing.TB) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+l.address+"/metrics", nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // then there is no count, and the next try has one
	match := passCount.FindSubmatch(text)
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(string(match[1]))
	return count
}

// AwaitPasses returns once the program has had whole passes over the cluster as it is now.
// That lets a test show that something does not happen, with no clock.
func (l *Loop) AwaitPasses(t testing.TB, count int) {
	t.Helper()
	wanted := l.passes(t) + count + 1
	testtools.Eventually(t, "VPA has made its passes", func() bool {
		time.Sleep(300 * time.Millisecond) // its metrics are long, and many tests ask at once
		return l.passes(t) >= wanted
	})
}
