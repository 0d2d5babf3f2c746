package decide

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
)

const small = "requests: {cpu: 100m, memory: 100Mi}"

func TestThePolicy(t *testing.T) {
	runCases(t, map[string]podCase{
		"by default a cut goes part of the way": {want: "500 720"},
		"and a raise all of it":                 {has: small, want: "200 400"},
		"each key falls back alone":             {policy: "memory: {maxCut: 50%}", want: "500 512"},
		"headroom, then rounding": {
			policy: "cpu: {headroom: 10%, round: 50m, maxCut: 100%}, memory: {headroom: 15%, maxCut: 100%}",
			want:   "250 464",
		},
		"min": {policy: "memory: {min: 900Mi}", want: "500 912"},
		"min causes no raise": {has: "requests: {cpu: 200m, memory: 400Mi}", policy: "memory: {min: 900Mi}",
			want: "already-right already-right"},
		"nor does rounding": {has: "requests: {cpu: 250m, memory: 400Mi}", policy: "cpu: {round: 150m}",
			want: "already-right already-right"},
		"the threshold": {has: "requests: {cpu: 250m, memory: 480Mi}", options: Options{Threshold: 20},
			want: "200 under-threshold"},
		"a first request has none": {has: "requests: {}", options: Options{Threshold: 500}, want: "200 400"},
		"one resource":             {options: Options{Only: corev1.ResourceCPU}, want: "500 not-selected"},
		"minSaving":                {policy: "minSaving: 5", want: "500 small-saving"},
		"which holds no raise":     {has: small, policy: "minSaving: 500", want: "200 400"},
	})
}

func TestTheNeed(t *testing.T) {
	heap := func(h kube.Heap) func(*Pod, *evidence.Usage) {
		return func(p *Pod, _ *evidence.Usage) { p.Heaps = map[string]kube.Heap{"app": h} }
	}
	atFloor := func(sampled int64) func(*Pod, *evidence.Usage) {
		return func(_ *Pod, u *evidence.Usage) {
			u.CPU.AtFloor, u.CPU.Uncapped, u.CPU.Sampled = true, 25, sampled
		}
	}
	capped := func(_ *Pod, u *evidence.Usage) { u.Memory.Target, u.Memory.Most = 256, 256 }
	runCases(t, map[string]podCase{
		"a peak above the target": {policy: bold, with: func(_ *Pod, u *evidence.Usage) { u.Memory.Peak = 700 },
			want: "200 805"},
		"no peak": {with: func(_ *Pod, u *evidence.Usage) { u.Memory.Peak = 0 }, want: "500 no-peak"},
		"a day cuts nothing": {
			has: "requests: {cpu: 100m, memory: 1Gi}", want: "200 short-history",
			with: func(_ *Pod, u *evidence.Usage) { u.History.Length = day },
		},
		"an hour raises nothing": {
			has: small, with: func(_ *Pod, u *evidence.Usage) { u.History.Length = time.Hour },
			want: "short-history short-history",
		},
		"maxAllowed causes no cut": {policy: bold, with: capped, want: "200 400"},
		"but stops a raise":        {has: small, with: capped, want: "200 256"},
		"no first request is under the peak": {
			has: "requests: {}", with: func(_ *Pod, u *evidence.Usage) { u.Memory.Most = 100 }, want: "200 max-allowed",
		},
		"minAllowed stops a cut": {policy: bold, with: func(_ *Pod, u *evidence.Usage) { u.CPU.Least = 300 },
			want: "300 400"},
		"the floor raises nothing": {has: "requests: {cpu: 5m, memory: 400Mi}", with: atFloor(0),
			want: "already-right already-right"},
		"nor does a first bucket": {has: "requests: {cpu: 5m, memory: 400Mi}", with: atFloor(11),
			want: "already-right already-right"},
		"samples go under it":     {policy: bold, with: atFloor(11), want: "11 400"},
		"a fixed heap":            {policy: bold, with: heap(kube.Heap{Bytes: 512 << 20}), want: "200 640"},
		"a heap from the request": {with: heap(kube.Heap{FromRequest: true}), want: "500 heap"},
		"no evidence": {with: func(p *Pod, _ *evidence.Usage) { p.Runs = nil },
			want: "no-evidence no-evidence"},
		"another container's": {with: func(_ *Pod, u *evidence.Usage) { u.Container = "b" },
			want: "no-evidence no-evidence"},
		"the larger of two clusters": {
			policy: bold, want: "300 400",
			with: func(p *Pod, _ *evidence.Usage) {
				p.Runs = append(p.Runs, Run{Cluster: "eu", Usage: []evidence.Usage{usageOf(300, 100)}})
			},
		},
		"a cluster that has none": {
			with: func(p *Pod, _ *evidence.Usage) { p.Runs = append(p.Runs, Run{Cluster: "eu"}) },
			want: "no-evidence no-evidence",
		},
	})
}

func TestLimits(t *testing.T) {
	const (
		guaranteed = large + ", limits: {cpu: 1000m, memory: 1024Mi}"
		keep       = "memory: {limit: keep}"
	)
	follow := strings.ReplaceAll(bold, "}", ", limit: follow}")
	runCases(t, map[string]podCase{
		"a cut leaves them":  {has: large + ", limits: {cpu: 2, memory: 2Gi}", want: "500 720"},
		"keep stops a raise": {has: small + ", limits: {memory: 300M}", policy: keep, want: "200 286"},
		"keep, at its limit already": {has: "requests: {cpu: 200m}, limits: {memory: 300M}", policy: keep,
			want: "already-right limit"},
		"raise keeps the ratio": {has: small + ", limits: {memory: 150Mi}", want: "200 400/608"},
		"up to twice the request": {has: "requests: {cpu: 200m, memory: 10Mi}, limits: {memory: 300Mi}",
			want: "already-right 400/800"},
		"and leaves one that has room":    {has: small + ", limits: {memory: 400Mi}", want: "200 400"},
		"Guaranteed is not cut":           {has: guaranteed, want: "guaranteed guaranteed"},
		"Guaranteed rises as one":         {has: "limits: {cpu: 100m, memory: 1Gi}", want: "200/200 guaranteed"},
		"Guaranteed follows to its range": {has: guaranteed, policy: follow, want: "201/201 401/401"},
		"follow keeps the ratio": {has: large + ", limits: {cpu: 2, memory: 2Gi}", policy: follow,
			want: "200/400 400/800"},
		"follow stays above the range": {
			has: large + ", limits: {memory: 1100Mi}", policy: follow, want: "200 400/1000",
			with: func(_ *Pod, u *evidence.Usage) { u.Memory.Upper = 1000 },
		},
		"Burstable stays so": {
			has: "requests: {cpu: 1m, memory: 1Mi}, limits: {cpu: 100m, memory: 64Mi}", policy: keep, want: "100 63",
		},
	})
}

func TestWhatAClusterAllows(t *testing.T) {
	const short = "requests: {cpu: 100m, memory: 400Mi}"
	node := func(p *Pod, _ *evidence.Usage) {
		p.Runs[0].Node = corev1.ResourceList{"cpu": resource.MustParse("2"), "memory": resource.MustParse("300Mi")}
	}
	runCases(t, map[string]podCase{
		"a min": {policy: bold, limitRange: "type: Container, min: {cpu: 300m}", want: "300 400"},
		"a ratio": {has: large + ", limits: {cpu: 2}", policy: bold,
			limitRange: "type: Container, maxLimitRequestRatio: {cpu: 4}", want: "500 400"},
		"a default limit": {has: short, limitRange: "type: Container, default: {cpu: 150m}",
			want: "150 already-right"},
		"a default request": {has: "requests: {}", limitRange: "type: Container, defaultRequest: {cpu: 1}",
			want: "500 400"},
		"a max holds a limit": {
			has: short + ", limits: {cpu: 150m}", policy: "cpu: {limit: raise}",
			limitRange: "type: Container, max: {cpu: 250m}",
			want:       "200/250 already-right",
		},
		"a pod's min": {policy: bold, limitRange: "type: Pod, min: {memory: 500Mi}",
			want: "200 limit-range"},
		"a quota with room": {has: short, quota: "spec: {hard: {requests.cpu: 400m}}",
			want: "200 already-right"},
		"a quota without": {has: short, quota: "spec: {hard: {requests.cpu: 399m}}",
			want: "quota already-right"},
		"a quota that other pods fill": {has: short, quota: "spec: {hard: {cpu: 1}}, status: {used: {cpu: 900m}}",
			want: "quota already-right"},
		"a rollout keeps its room": {has: short, quota: "spec: {hard: {cpu: 599m}}", further: []int64{1},
			want: "quota already-right"},
		"and needs no more": {has: short, quota: "spec: {hard: {cpu: 600m}}", further: []int64{1},
			want: "200 already-right"},
		"a scaler keeps its room": {has: short, quota: "spec: {hard: {cpu: 999m}}", further: []int64{1, 3},
			want: "quota already-right"},
		"unless it has none today": {has: short, quota: "spec: {hard: {cpu: 999m}}", further: []int64{1, 8},
			want: "200 already-right"},
		"a full quota holds no cut": {quota: "spec: {hard: {cpu: 1}}", further: []int64{1}, want: "500 720"},
		"a node holds a raise":      {has: small, with: node, want: "200 node"},
		"and no cut":                {with: node, want: "500 720"},
	})
}

func TestPodsThatShareTheirPlaces(t *testing.T) {
	needing := func(cpu, memory int64) func(*Pod) {
		return func(p *Pod) { p.Runs[0].Usage[0] = usageOf(cpu, memory) }
	}
	for name, c := range map[string]struct {
		other func(*Pod)
		want  string
	}{
		"the larger need serves both": {needing(300, 100), "300 400, 300 400"},
		"one with no evidence":        {func(p *Pod) { p.Runs = nil }, "shared shared, no-evidence no-evidence"},
		"one that opted out": {func(p *Pod) { p.Hold.Code = OptedOut },
			"shared shared, opted-out opted-out"},
		"one that crashes holds a cut": {func(p *Pod) { p.Runs[0].Usage[0].Crashing = true },
			"shared shared, crashing crashing"},
		"one that was not asked follows": {func(p *Pod) { p.Asked = false }, "200 400, 200 400"},
		"a raise stops at the other's limit": {
			func(p *Pod) {
				needing(3000, 400)(p)
				p.Template.Containers[0].Limits.Set(corev1.ResourceCPU, "1500m")
			},
			"1500 400, 1500 400",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pods := []Pod{podOf(t, large, bold, ""), podOf(t, large, bold, "")}
			for i := range pods {
				pods[i].Places = map[Figure]Place{{"app", "cpu", kube.Requests}: 0, {"app", "memory", kube.Requests}: 1}
			}
			c.other(&pods[1])
			sizings := Settle(pods, nil, Options{})
			if got := summaryOf(sizings[0]) + ", " + summaryOf(sizings[1]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAnInitContainerFollowsOnlyAValueThatItShares(t *testing.T) {
	pod := podOf(t, large, bold, "initContainers: [{name: migrate, resources: {"+large+"}}]")
	pod.Places = map[Figure]Place{
		{"app", "cpu", kube.Requests}: 0, {"migrate", "cpu", kube.Requests}: 0,
		{"app", "memory", kube.Requests}: 1, {"migrate", "memory", kube.Requests}: 2,
	}
	if got, want := summaryOf(Settle([]Pod{pod}, nil, Options{})[0]), "200 400 200 unsupported"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARaiseThatIsHeldTakesNoRoomFromAnother(t *testing.T) {
	quota := objectOf(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, "+
		"spec: {hard: {requests.memory: 500Mi, limits.memory: 1200Mi}}}")
	pods := []Pod{
		podOf(t, "requests: {cpu: 200m, memory: 100Mi}, limits: {memory: 200Mi}", "", ""),
		podOf(t, "requests: {cpu: 200m, memory: 100Mi}, limits: {memory: 1000Mi}", "", ""),
	}
	running := []Consumer{{Template: pods[0].Template, Pods: 1}, {Template: pods[1].Template, Pods: 1}}
	for i := range pods {
		pods[i].Places = map[Figure]Place{
			{"app", "memory", kube.Requests}: Place(2 * i), {"app", "memory", kube.Limits}: Place(2*i + 1),
		}
	}
	sizings := Settle(pods, []Quota{{quota, nil, running, map[int]Consumer{0: running[0], 1: running[1]}}}, Options{})
	const want = "already-right quota, already-right 400"
	if got := summaryOf(sizings[0]) + ", " + summaryOf(sizings[1]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
