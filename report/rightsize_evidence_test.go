package report

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var today = time.Date(2030, time.March, 20, 0, 0, 0, 0, time.UTC)

// checkpoint returns the checkpoint of web's container app. All its samples are in one bucket of each histogram.
func checkpoint(history time.Duration, cpuBucket, memoryBucket int) string {
	return fmt.Sprintf(`---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscalerCheckpoint
metadata: {name: web-vpa-app, namespace: shop}
spec: {vpaObjectName: web-vpa, containerName: app}
status:
  {lastUpdateTime: %[1]q, lastSampleStart: %[1]q, firstSampleStart: %q, totalSamplesCount: %d,
   cpuHistogram: {bucketWeights: {"%d": 10000}}, memoryHistogram: {bucketWeights: {"%d": 10000}}}
`, today.Format(time.RFC3339), today.Add(-history).Format(time.RFC3339), int(history.Minutes()),
		cpuBucket, memoryBucket)
}

const day = 24 * time.Hour

func history(length time.Duration) string { return checkpoint(length, 12, 20) }

func killed(pod string, ago time.Duration) string {
	const text = "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop}, " +
		"status: {containerStatuses: [{name: app, lastState: {terminated: {reason: OOMKilled, finishedAt: %q}}}]}}\n"
	return fmt.Sprintf(text, pod, today.Add(-ago).Format(time.RFC3339))
}

// ranged returns a recommendation's figures, each as "cpu/memory".
func ranged(lower, target, upper string) string {
	amounts := func(both string) string { return "{cpu: " + strings.Replace(both, "/", ", memory: ", 1) + "}" }
	return fmt.Sprintf("lowerBound: %s, target: %s, upperBound: %s", amounts(lower), amounts(target), amounts(upper))
}

func TestEvidenceWithNoCheckpoint(t *testing.T) {
	const floor = "25m/262144k"
	allowed := RightsizeOptions{AllowLowConfidence: true}
	runCases(t, []sizeCase{
		{
			name: "a narrow range is enough", figures: ranged("150m/300Mi", "200m/392Mi", "400m/700Mi"),
			before: large, after: bothSized, said: "target 200m on unknown history",
		},
		{
			name: "one resource's doubt covers both", figures: ranged("20m/240Mi", "200m/300Mi", "9/400Mi"),
			before: large, said: "memory: low confidence: the range reaches 9000m",
		},
		{
			name:    "doubt can be waived",
			figures: ranged("20m/240Mi", "200m/392Mi", "9/400Mi"),
			options: allowed,
			before:  large,
			after:   bothSized,
		},
		{
			name:    "the floor three times is no evidence",
			figures: ranged(floor, floor, floor),
			options: allowed,
			before:  large,
			said:    "no evidence",
		},
		{
			name:    "nor are other equal figures",
			figures: ranged("200m/392Mi", "200m/392Mi", "200m/392Mi"),
			before:  large,
			said:    "all three of its figures are 200m",
		},
		{
			name:    "nor is the floor behind minAllowed",
			figures: ranged("90m/300Mi", "90m/300Mi", "90m/300Mi") + ", uncappedTarget: {cpu: 25m, memory: 250Mi}",
			before:  large,
			said:    "no evidence",
		},
		{
			name: "an idle cpu casts no doubt on memory", figures: ranged("25m/300Mi", "25m/392Mi", "25m/500Mi"),
			before: large, after: "requests: {cpu: 1, memory: 392Mi}",
		},
		{
			name:    "minAllowed does not hide a wide range",
			figures: "target: {memory: 512Mi}, uncappedTarget: {memory: 300Mi}, upperBound: {memory: 1200Mi}",
			before:  large,
			said:    "over 3 times the target 300Mi",
		},
		{
			name:    "a range that maxAllowed hides gets a warning",
			figures: "target: {cpu: 200m}, upperBound: {cpu: 300m}",
			spec:    "resourcePolicy: {containerPolicies: [{containerName: app, maxAllowed: {cpu: 300m}}]}",
			before:  large,
			after:   cpuSized,
			said:    "warning: Deployment shop/web: maxAllowed hides the range of app cpu",
		},
		{
			name: "the floor is no reason to raise", figures: ranged("150m/262144k", "200m/262144k", "300m/300Mi"),
			before: "requests: {cpu: 200m, memory: 12Mi}", said: "only VPA's floor",
		},
		{
			name: "nor is a floor that flags have lowered", figures: ranged("150m/100Mi", "200m/100Mi", "300m/120Mi"),
			before: "requests: {cpu: 200m, memory: 12Mi}", said: "only VPA's floor",
		},
		{
			name:   "minHistory cannot be checked",
			policy: "minHistory: 7d",
			before: large,
			after:  bothSized,
			said:   "some cuts go by the range",
		},
	})
}

func TestEvidenceOfACheckpoint(t *testing.T) {
	atFloor := ranged("25m/262144k", "25m/262144k", "25m/262144k")
	runCases(t, []sizeCase{
		{
			name:      "a cut needs a day",
			inCluster: history(30 * time.Minute),
			before:    large,
			said:      "it has 30 minutes of history, and a cut needs 1 day",
		},
		{
			name:      "or what the policy says",
			inCluster: history(3 * day),
			policy:    "minHistory: 7d",
			before:    large,
			said:      "a cut needs 7 days",
		},
		{
			name:      "a raise needs none",
			inCluster: history(time.Hour),
			before:    "requests: {cpu: 50m, memory: 1Gi}",
			after:     cpuSized,
			said:      "on 60 minutes of history",
		},
		{
			name:      "it outranks a wide range",
			inCluster: history(8 * day),
			figures:   ranged("20m/240Mi", "200m/392Mi", "9/9Gi"),
			before:    large,
			after:     bothSized,
			said:      "on 8 days of history",
		},
		{
			name:      "few samples make a long span short",
			inCluster: strings.Replace(history(8*day), "11520", "90", 1),
			before:    large,
			said:      "90 minutes of history",
		},
		{
			name:      "no samples are no evidence",
			inCluster: history(0),
			options:   RightsizeOptions{AllowLowConfidence: true},
			before:    large,
			said:      "has no samples",
		},
		{
			name:      "nor are old ones",
			inCluster: strings.Replace(history(8*day), `lastUpdateTime: "2030`, `lastUpdateTime: "2031`, 1),
			before:    large,
			said:      "it has had no sample for 365 days",
		},
		{
			name:      "nor is the floor over an empty histogram",
			inCluster: strings.Replace(checkpoint(8*day, 0, 1), `"1": 10000`, "", 1),
			figures:   atFloor,
			before:    large,
			after:     "requests: {cpu: 11m, memory: 1Gi}",
			said:      "no samples of memory",
		},
		{
			name: "its histogram sizes a small container", inCluster: checkpoint(8*day, 0, 1), figures: atFloor,
			before: large, after: "requests: {cpu: 11m, memory: 23Mi}", said: "23Mi by its histogram",
		},
		{
			name: "but not under minAllowed", inCluster: checkpoint(8*day, 0, 1), figures: atFloor,
			spec:   "resourcePolicy: {containerPolicies: [{containerName: app, minAllowed: {memory: 64Mi}}]}",
			before: large, after: "requests: {cpu: 11m, memory: 64Mi}",
		},
	})
}

func TestWhatHoldsACut(t *testing.T) {
	const heap = "}, args: [-Xmx512m], x: {"
	runCases(t, []sizeCase{
		{
			name:      "an OOM kill",
			inCluster: history(9*day) + killed("web-1", day),
			before:    large,
			after:     cpuSized,
			said:      "it was OOM-killed on 2030-03-19",
		},
		{
			name:      "but not one of long ago",
			inCluster: history(9*day) + killed("web-1", 30*day),
			before:    large,
			after:     bothSized,
		},
		{
			name:      "nor another workload's",
			inCluster: history(9*day) + killed("api-1", day),
			before:    large,
			after:     bothSized,
		},
		{
			name:      "also where the sources show less than the cluster has",
			inCluster: killed("web-1", day),
			deployed:  large,
			after:     "requests: {cpu: 200m}",
			said:      "it was OOM-killed",
		},
		{
			name:   "a fixed heap under a first request",
			before: heap,
			after:  "requests: {cpu: 200m, memory: 640Mi}" + heap,
		},
		{
			name:   "a fixed heap",
			before: large + heap,
			after:  "requests: {cpu: 200m, memory: 640Mi}" + heap,
			said:   "held by its fixed heap, -Xmx512m",
		},
	})
}

func TestTwoVPAsOnOneTarget(t *testing.T) {
	const off = "updatePolicy: {updateMode: 'Off'}"
	other := func(spec, status string) string {
		rename := strings.NewReplacer("web-vpa", "other", "vpagen.dev/managed", "by-hand")
		return rename.Replace(vpa("web", spec, status))
	}
	figures := recommends("target: {cpu: 300m, memory: 300Mi}")
	runCases(t, []sizeCase{
		{
			name:      "the larger counts",
			spec:      off,
			inCluster: other(off, figures),
			before:    large,
			after:     "requests: {cpu: 300m, memory: 392Mi}",
			said:      "the largest of 2 VPAs",
		},
		{name: "a new one blocks nothing", spec: off, inCluster: other(off, ""), before: large, after: bothSized},
		{
			name:      "one that acts does",
			spec:      off,
			inCluster: other("", figures),
			before:    large,
			said:      "has the same target",
		},
		{
			name:      "and so does a boost",
			spec:      off,
			inCluster: other(off+", startupBoost: {}", figures),
			before:    large,
			said:      "has the same target",
		},
	})
}

func TestTwoClustersInOneDumpAreAnError(t *testing.T) {
	withUID := func(uid string) string {
		return strings.Replace(deployment("web", 1, "{name: app}"), "metadata: {", "metadata: {uid: "+uid+", ", 1)
	}
	for dump, refused := range map[string]bool{
		withUID("a") + withUID("b"): true,
		withUID("a") + withUID("a"): false,
		vpa("web", "", recommends(usualTarget)) + vpa("web", "", recommends("target: {cpu: 1}")): true,
	} {
		_, err := FromDump("dump", strings.NewReader(dump), Scope{})
		got := err != nil && strings.Contains(err.Error(), "the dump has two clusters")
		if got != refused || !refused && err != nil {
			t.Errorf("got %v for:\n%s", err, dump)
		}
	}
}

func TestAnOOMKillGoesByTheSelectorWhereThereIsOne(t *testing.T) {
	web := deployment("web", 1, "{name: app, resources: {"+large+"}}")
	web = strings.Replace(web, "spec: {", "spec: {selector: {matchLabels: {app: web}}, ", 1)
	for label, held := range map[string]bool{"web": true, "api": false} {
		pod := strings.Replace(killed("web-1", day), "metadata: {", "metadata: {labels: {app: "+label+"}, ", 1)
		snapshot := snapshotOf(t, Scope{}, web, vpa("web", "", recommends(usualTarget)), pod)
		_, said := rightsized(t, web, snapshot, RightsizeOptions{})
		if strings.Contains(said, "OOM-killed") != held {
			t.Errorf("with a pod of %s:\n%s", label, said)
		}
	}
}
