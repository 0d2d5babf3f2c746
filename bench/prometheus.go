package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testdump"
	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
)

// prometheus has a pod for each workload, with one container, that is replaced every two days.
func (b *bench) prometheus() {
	const size, namespaces = 1000, 10
	storage, top := must(os.MkdirTemp(b.folder, "prometheus-")), b.newCheckout()
	var histories []metrics.Workload
	var dump strings.Builder
	for i := range size {
		namespace := fmt.Sprint("team-", i%namespaces)
		writeFile(filepath.Join(top, "apps", namespace, fmt.Sprint(i, ".yaml")), workloadText(i, namespace))
		dump.WriteString("---\n" + workloadText(i, namespace))
		histories = append(histories, metrics.Workload{
			Namespace: namespace, Name: fmt.Sprint("service-", i), History: 14 * metrics.Day, Release: 2 * metrics.Day,
			Containers: []metrics.Container{{Name: "app", CPU: wave(i, 300), Memory: wave(i, 400)}},
		})
	}
	for some := range slices.Chunk(histories, size/10) {
		check(metrics.Backfill(b.ctx, storage, some...))
	}
	server := must(metrics.StartPrometheus(b.ctx, storage))
	defer server.Stop()
	var requests, sent atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		passed := must(http.NewRequestWithContext(b.ctx, r.Method, server.URL+r.RequestURI, r.Body))
		passed.Header = r.Header
		response, err := http.DefaultClient.Do(passed)
		check(err)
		defer response.Body.Close()
		w.Header()["Content-Encoding"] = response.Header["Content-Encoding"]
		w.WriteHeader(response.StatusCode)
		requests.Add(1)
		sent.Add(must(io.Copy(w, response.Body)))
	}))
	defer proxy.Close()
	writeFile(filepath.Join(top, "dump.txt"), dump.String())
	sizing := func(changes int, args ...string) sample {
		requests.Store(0)
		sent.Store(0)
		return b.run("", "+            cpu: ", changes, b.vpactl,
			append([]string{"rightsize", "--prometheus", proxy.URL,
				"--from", filepath.Join(top, "dump.txt"), "--as-of", testdump.Date}, args...)...)
	}
	all := func() sample { return sizing(size, filepath.Join(top, "apps")) }
	tenth := func() sample { return sizing(size/namespaces, filepath.Join(top, "apps", "team-0"), "-n", "team-0") }
	// The last round ends with all, whose requests are then counted.
	compare(2, all, tenth).printTimeAndMemory("rightsize 1,000 containers on 14 days of Prometheus, against a tenth")
	printAlone("… requests", requests.Load())
	printAlone("… received", megabytes(sent.Load()/1e6))
}

// wave has a daily cycle, and noise.
func wave(seed int, level float64) metrics.Load {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func(_ int, ago time.Duration) float64 {
		return math.Round(level * (1 + 0.4*math.Sin(ago.Hours()/24*2*math.Pi)) * (0.8 + 0.4*random.Float64()))
	}
}
