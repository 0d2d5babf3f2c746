package testcluster

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// Loop is a component of VPA that works in passes: the recommender or the updater.
type Loop struct {
	*Process
	address string
}

// Update runs VPA's own updater until the test ends. The cluster needs Options.Pods.
func (c *Cluster) Update(t testing.TB) *Loop {
	t.Helper()
	return c.startLoop(t, "updater", []string{
		"--updater-interval", "1s",
		"--use-admission-controller-status=false",
		"--feature-gates", featureGates,
	})
}

func (c *Cluster) startLoop(t testing.TB, component string, flags []string) *Loop {
	t.Helper()
	program, err := testtools.Build(vpaModule + "/pkg/" + component)
	if err != nil {
		t.Fatal(err)
	}
	address := testtools.FreeAddress(t)
	flags = append(flags, "--kubeconfig", c.Kubeconfig, "--address", address)
	flags = append(flags, "--kube-api-qps", "1000", "--kube-api-burst", "1000")
	return &Loop{Process: Background(t, exec.Command(program, flags...)), address: address}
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
	text, _ := io.ReadAll(response.Body) // a failed read counts as zero, and the caller asks again
	match := passCount.FindSubmatch(text)
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(string(match[1]))
	return count
}

// AwaitPasses returns once the program has made count whole passes over the cluster as it is now.
// That lets a test show that something does not happen, without a fixed sleep.
func (l *Loop) AwaitPasses(t testing.TB, count int) {
	t.Helper()
	wanted := l.passes(t) + count + 1
	testtools.Eventually(t, "VPA has made its passes", func() bool {
		time.Sleep(300 * time.Millisecond) // its metrics are long, and many tests ask at once
		return l.passes(t) >= wanted
	})
}
