package report

import (
	"testing"
	"time"

	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
)

func TestARowOpensToAChartOfItsHistory(t *testing.T) {
	b := newBrowser(t)
	memory := metrics.Steady(300).With(600, 3*metrics.Day, time.Minute)
	address := metrics.Prometheus(t, []metrics.Workload{{Namespace: "shop", Name: "web", History: 7 * metrics.Day,
		Containers: []metrics.Container{{Name: "app", CPU: metrics.Steady(100).With(700, metrics.Day, time.Hour),
			Memory: memory}},
	}})
	web := deployment("web", 1, "{name: app, resources: {requests: {cpu: 1, memory: 1Gi}}}")
	snapshot, err := snapshotOf(t, Scope{}, web).AsOf(metrics.End).WithPrometheus(t.Context(), Prometheus{URL: address})
	if err != nil {
		t.Fatal(err)
	}
	b.open(snapshot, 390)
	b.shows("#headline", "1 container")
	b.press(".toggle")
	b.shows(".details", "No VPA", "request 1000m", "new 500m", "0% → 0.6%", "peak 600Mi", "new 720Mi", "58.6% → 83.4%")
	// The peak of cpu lies between the two lines, and the week with no history stays empty.
	const box = "((name) => $('.history .' + name).getBBox())"
	expect(t, "the order", eval[bool](b, box+"('now').y < "+box+"('peak').y && "+box+"('peak').y < "+box+"('next').y"),
		true)
	expect(t, "where the usage starts", eval[int](b, "Math.round("+box+"('peak').x)"), 180)
	expect(t, "overflow", eval[bool](b, "document.documentElement.scrollWidth > innerWidth"), false)
}
