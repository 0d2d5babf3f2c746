package report

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testdump"
	"github.com/vpagen/vpagen/report/internal/sizing"
)

func TestTotalsGoByWhatReallyRuns(t *testing.T) {
	const container = "{name: app, resources: {requests: {cpu: 1}}}"
	web, target := deployment("web", 2, container), recommends("target: {cpu: 200m}")
	shrunk := strings.ReplaceAll(testdump.Pods(web), "cpu: 1", "cpu: 250m")
	nightly := "---\n{apiVersion: batch/v1, kind: CronJob, metadata: {name: web, namespace: shop}, spec: {schedule: " +
		"'0 3 * * *', jobTemplate: {spec: {template: {spec: {containers: [" + container + "]}}}}}}\n" +
		strings.Replace(vpa("web", modeOff, target), "apps/v1, kind: Deployment", "batch/v1, kind: CronJob", 1)
	for name, test := range map[string]struct {
		dump      string
		spare     int64
		uncounted sizing.Uncounted
	}{
		"a VPA that only recommends": {web + vpa("web", modeOff, target), 1600, ""},
		"pods that VPA has shrunk":   {web + vpa("web", "", target) + shrunk, 100, ""},
		"no pod of those in view":    {web + vpa("web", "", target), 0, sizing.Resized},
		"a job with no history":      {nightly, 0, sizing.Intermittent},
	} {
		report := reportOf(t, snapshotOf(t, Scope{}, test.dump))
		expect(t, name+": spare", report.Total.CPU.Spare, test.spare)
		expect(t, name+": uncounted", report.Containers[0].CPU.Uncounted, test.uncounted)
	}
}
