package recommend

import (
	"testing"
	"time"

	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
)

// history has a container that requests a core and a Gi.
func history(cluster, name string, cpu, memory metrics.Load) metrics.Workload {
	return metrics.Workload{Namespace: "shop", Name: name, Labels: `cluster="` + cluster + `"`,
		Containers: []metrics.Container{{Name: "app", CPU: cpu, Memory: memory, CPURequest: 1000, MemoryRequest: 1024}}}
}

func TestScriptsWithPrometheus(t *testing.T) {
	low := metrics.Steady(200)
	web := history("prod", "web", low.With(900, 3*metrics.Day, 30*time.Minute),
		low.With(1000, 6*metrics.Day, time.Minute))
	killed := history("prod", "killed", low, metrics.Steady(800))
	throttled := history("prod", "throttled", low, low)
	young := history("prod", "young", low, low)
	web.Replicas, web.History, young.History = 2, 14*metrics.Day, 2*metrics.Day
	killed.Containers[0].Killed, killed.Containers[0].MemoryLimit = 50*time.Hour+30*time.Minute, 1024
	throttled.Containers[0].Throttled = 0.3
	address := metrics.Prometheus(t, []metrics.Workload{
		web, killed, throttled, young, history("prod", "quiet", low.With(240, metrics.Day, time.Hour), low),
		history("staging", "web", metrics.Steady(30), low),
	})
	runScripts(t, "testdata/prometheus", "URL="+address, `PROD=--prometheus-selector=cluster="prod"`)
}
