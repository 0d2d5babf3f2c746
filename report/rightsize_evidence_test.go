package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vpagen/vpagen/fn"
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
	dated := "---\n{apiVersion: v1, kind: Pod, metadata: {name: a, creationTimestamp: " + today.Format(time.RFC3339) +
		"}}\n"
	runCases(t, map[string]sizeCase{
		"a narrow range cuts cpu alone": {
			checkpoint: dated, figures: ranged("150m/300Mi", "200m/392Mi", "220m/430Mi"), after: cpuSized,
			skips: "no-peak",
		},
		"a wide one cuts nothing": {
			checkpoint: dated, figures: ranged("20m/240Mi", "200m/392Mi", "9/400Mi"),
			skips: "unknown-history unknown-history",
		},
		"the floor three times": {checkpoint: dated, figures: ranged(floor, floor, floor),
			skips: "no-samples no-samples"},
		"the floor behind minAllowed": {
			checkpoint: dated, skips: "no-samples no-samples",
			figures: ranged("90m/300Mi", "90m/300Mi", "90m/300Mi") + ", uncappedTarget: {cpu: 25m, memory: 250Mi}",
		},
		"a floor that flags have lowered raises nothing": {
			checkpoint: dated, figures: ranged("150m/100Mi", "200m/100Mi", "220m/105Mi"),
			before: "requests: {cpu: 200m, memory: 12Mi}", skips: "already-right already-right",
		},
	})
}

func TestEvidenceOfACheckpoint(t *testing.T) {
	atFloor := ranged("25m/262144k", "25m/262144k", "25m/262144k")
	runCases(t, map[string]sizeCase{
		"a cut needs a week": {checkpoint: history(3 * day), skips: "short-history short-history"},
		"few samples make a long span short": {
			checkpoint: strings.Replace(history(8*day), "11520", "90", 1), skips: "short-history short-history",
		},
		"no samples": {checkpoint: history(0), skips: "no-samples no-samples"},
		"old ones": {
			checkpoint: strings.Replace(history(8*day), `lastUpdateTime: "2030`, `lastUpdateTime: "2031`, 1),
			skips:      "stale-evidence stale-evidence",
		},
		"a weekly peak": {
			checkpoint: strings.Replace(history(8*day), `"20": 10000`, `"20": 10000, "30": 1`, 1),
			after:      "requests: {cpu: 200m, memory: 784Mi}",
		},
		"today's peak, which only the upper bound shows": {
			figures: ranged("150m/300Mi", "200m/392Mi", "300m/900Mi"), after: "requests: {cpu: 200m, memory: 800Mi}",
		},
		"its histogram sizes a small container": {
			checkpoint: checkpoint(8*day, 0, 1), figures: atFloor, after: "requests: {cpu: 20m, memory: 32Mi}",
		},
	})
}

func TestWhatHoldsACut(t *testing.T) {
	pod := func(status string) string {
		return "---\n{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop, creationTimestamp: " +
			today.Format(time.RFC3339) + "}, status: {" + status + "}}\n"
	}
	with := func(field string) string { return "}, " + field + ", x: {" }
	const told = "env: [{name: M, valueFrom: {resourceFieldRef: {resource: requests.memory}}}]"
	runCases(t, map[string]sizeCase{
		"an OOM kill":             {inCluster: killed("web-1", day), skips: "oom-killed oom-killed"},
		"but not one of long ago": {inCluster: killed("web-1", 30*day), after: bothSized},
		"nor another workload's":  {inCluster: killed("api-1", day), after: bothSized},
		"a crash loop": {
			inCluster: pod("containerStatuses: [{name: b, state: {waiting: {reason: CrashLoopBackOff}}}]"),
			skips:     "crashing crashing",
		},
		"an eviction for memory": {
			inCluster: pod("reason: Evicted, message: 'The node was low on resource: memory.'"),
			skips:     "evicted evicted",
		},
		"but not one for disk": {
			inCluster: pod("reason: Evicted, message: 'The node was low on resource: ephemeral-storage.'"),
			after:     bothSized,
		},
		"a fixed heap": {
			before: large + with("args: [-Xmx512m]"),
			after:  "requests: {cpu: 200m, memory: 640Mi}" + with("args: [-Xmx512m]"),
		},
		"an initial heap": {
			before: large + with("args: [-Xms512m]"),
			after:  "requests: {cpu: 200m, memory: 640Mi}" + with("args: [-Xms512m]"),
		},
		"a heap from the request": {before: large + with(told), after: cpuSized + with(told), skips: "heap"},
	})
}

func TestARaiseMustFitANode(t *testing.T) {
	node := func(name, memory string) string {
		return "---\n{apiVersion: v1, kind: Node, metadata: {name: " + name +
			"}, status: {allocatable: {cpu: 4, memory: " + memory + "}}}\n"
	}
	web := deployment("web", 1, "{name: app, resources: {requests: {cpu: 200m, memory: 64Mi}}}")
	for kind, want := range map[string]string{"Deployment": "already-right", "DaemonSet": "already-right node"} {
		as := strings.NewReplacer("Deployment", kind).Replace
		dump := as(web+vpa("web", "", recommends(usualTarget))) + history(8*day) + node("a", "300Mi") + node("b", "8Gi")
		_, plan := rightsized(t, as(web), snapshotOf(t, Scope{}, dump))
		expect(t, "the skips of a "+kind, skipsOf(plan), want)
	}
}

func TestAFlaggerTargetIsSizedByItsPrimary(t *testing.T) {
	const canary = "---\n{apiVersion: flagger.app/v1beta1, kind: Canary, metadata: {name: web, namespace: shop}, " +
		"spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}\n"
	const owned = "metadata: {ownerReferences: " +
		"[{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, controller: true}], "
	sized := func(cpu string) string {
		return deployment("web", 2, "{name: app, resources: {requests: {cpu: "+cpu+"}}}")
	}
	primary := strings.NewReplacer(`"web"`, "web-primary", "metadata: {", owned).Replace(sized("500m"))
	idle := sized("500m") + vpa("web", "", recommends("target: {cpu: 30m}")) + history(8*day)
	busy := vpa("web-primary", "", recommends("target: {cpu: 900m}, upperBound: {cpu: 1}"))
	// The Canary may be in the sources, or only the cluster may show it.
	for _, rest := range []string{canary, ""} {
		after, _ := rightsized(t, sized("500m")+rest, snapshotOf(t, Scope{}, idle, primary, busy))
		expect(t, "the source", after, sized("900m")+rest)
	}
	objects, err := fn.Parse("web.yaml", []byte(sized("1")+canary))
	if err != nil {
		t.Fatal(err)
	}
	vpas := fn.Render(objects, configOf(t, "rules: [{profile: observe}]"), fn.Options{}).VPAs()
	expect(t, "the VPAs", len(vpas), 1)
	expect(t, "the VPA's target", vpas[0].Spec.TargetRef.Name, "web-primary")
}

func TestTwoVPAsOnOneTarget(t *testing.T) {
	other := func(spec, status string) string {
		return strings.NewReplacer("web-vpa", "other", "vpagen.dev/managed", "by-hand").
			Replace(vpa("web", spec, status) + history(8*day))
	}
	figures := recommends("target: {cpu: 300m, memory: 300Mi}")
	runCases(t, map[string]sizeCase{
		"the larger counts": {spec: modeOff, inCluster: other(modeOff, figures),
			after: "requests: {cpu: 300m, memory: 400Mi}"},
		"a new one blocks nothing": {spec: modeOff, inCluster: other(modeOff, ""), after: bothSized},
		"one that acts does":       {spec: modeOff, inCluster: other("", figures), skips: "vpa-not-working"},
		"and so does a boost": {spec: modeOff, inCluster: other(modeOff+", startupBoost: {}", figures),
			skips: "vpa-not-working"},
	})
}

func TestTheRulesOfANamespaceCountInTheClusterAndInTheSources(t *testing.T) {
	const limitRange = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: r, namespace: shop}, " +
		"spec: {limits: [{type: Container, min: {cpu: 300m}}]}}\n"
	const quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: shop}, " +
		"spec: {hard: {cpu: 399m}}}\n"
	const small, lifted = "requests: {cpu: 100m, memory: 400Mi}", "requests: {cpu: 300m, memory: 400Mi}"
	runCases(t, map[string]sizeCase{
		"a live LimitRange":    {inCluster: limitRange, after: lifted},
		"a written LimitRange": {inSource: limitRange, after: lifted},
		"a live quota":         {before: small, inCluster: quota, skips: "quota already-right"},
		"a written quota":      {before: small, inSource: quota, skips: "quota already-right"},
	})
	web := deployment("web", 2, "{name: app, resources: {"+small+"}}") + vpa("web", "", recommends(usualTarget)) +
		history(8*day)
	expect(t, "the block under a quota", reportOf(t, snapshotOf(t, Scope{}, web, quota)).Containers[0].Resources, "")
}

func TestASecondRunLeavesAQuotaItsRoom(t *testing.T) {
	const quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: shop}, " +
		"spec: {hard: {cpu: 550m}}}\n"
	var sources, vpas []string
	for _, name := range []string{"api", "web"} {
		sources = append(sources, deployment(name, 1, "{name: app, resources: {requests: {cpu: 100m, memory: 400Mi}}}"))
		vpas = append(vpas, vpa(name, "", recommends(usualTarget)))
	}
	source := strings.Join(sources, "")
	after, _ := rightsized(t, source, snapshotOf(t, Scope{}, append(vpas, source, quota)...))
	expect(t, "the raises", strings.Count(after, "cpu: 200m"), 1)
}

func TestARaiseLeavesAnotherWorkloadRoomToRollAndScaleOut(t *testing.T) {
	quota := func(cpu string) string {
		return "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: shop}, " +
			"spec: {hard: {cpu: " + cpu + "}}}\n"
	}
	const (
		small, raised = "requests: {cpu: 100m, memory: 400Mi}", "requests: {cpu: 200m, memory: 400Mi}"
		held, right   = "quota already-right", "already-right"
		scaler        = "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, " +
			"metadata: {name: api, namespace: shop}, " +
			"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 4}}\n"
	)
	const oneCore = "{name: app, resources: {requests: {cpu: 1}}}"
	api := deployment("api", 1, oneCore)
	agent := strings.NewReplacer("Deployment", "DaemonSet", "replicas: 1",
		"updateStrategy: {rollingUpdate: {maxSurge: 1}}").
		Replace(api)
	job := strings.NewReplacer("apps/v1", "batch/v1", "Deployment", "Job").Replace(deployment("nightly", 1, oneCore))
	withStrategy := func(strategy string) string {
		return strings.Replace(api, "spec: {", "spec: {strategy: {"+strategy+"}, ", 1)
	}
	runCases(t, map[string]sizeCase{
		"a rollout": {before: small, inCluster: api + quota("2300m"), skips: held},
		"one that ends its pods first": {
			before: small, inCluster: withStrategy("type: Recreate") + quota("2300m"), after: raised, skips: right,
		},
		"one with no surge": {
			before: small, inCluster: withStrategy("rollingUpdate: {maxSurge: 0}") + quota("2300m"),
			after: raised, skips: right,
		},
		"one that is scaled to zero": {
			before: small, inCluster: deployment("api", 0, oneCore) + quota("1300m"), skips: held,
		},
		"a DaemonSet that surges": {before: small, inCluster: agent + quota("2300m"), skips: held},
		"a job that is idle": {
			before: small, inCluster: api + job + quota("2900m"), inSource: job, skips: held,
		},
		"pods that are smaller than their template": {
			before: small, skips: held,
			inCluster: api + strings.Replace(quota("2100m"), "spec:", "status: {used: {cpu: 700m}}, spec:", 1),
		},
		"a scaler":      {before: small, inCluster: api + scaler + quota("4300m"), skips: held},
		"room for both": {before: small, inCluster: api + scaler + quota("4400m"), after: raised, skips: right},
	})
}

func TestTheReportStartsFromALimitRangesDefault(t *testing.T) {
	const limitRange = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: r, namespace: shop}, " +
		"spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}\n"
	web := deployment("web", 1, "{name: app}") + vpa("web", modeOff, recommends(usualTarget))
	expect(t, "what is reachable", reportOf(t, snapshotOf(t, Scope{}, web, history(8*day), limitRange)).
		Total.CPU.Reachable, 500)
}

func TestTheBlockIsWhatRightsizeWritesAndKeepsOtherResources(t *testing.T) {
	web := deployment("web", 2, "{name: app, resources: {"+large+", limits: {nvidia.com/gpu: 1}}}")
	snapshot := snapshotOf(t, Scope{}, web, vpa("web", "", recommends(usualTarget)), history(8*day))
	after, _ := rightsized(t, web, snapshot)
	expect(t, "what is written", after, strings.Replace(web, large, "requests: {cpu: 500m, memory: 720Mi}", 1))
	report := reportOf(t, snapshot)
	expect(t, "it is an upper bound", report.IsUpperBound, true)
	expect(t, "the block", report.Containers[0].Resources,
		"resources:\n  requests:\n    cpu: 500m\n    memory: 720Mi\n  limits:\n    nvidia.com/gpu: \"1\"\n")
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
		_, plan := rightsized(t, web, snapshot)
		expect(t, "held by a pod of "+label, strings.Contains(skipsOf(plan), "oom-killed"), held)
	}
}
