package decide

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

var end = time.Date(2030, time.March, 20, 0, 0, 0, 0, time.UTC)

// measured has eight days of steady cpu, with one minute that is busiest. Its memory is 400Mi with the margin.
func measured(container string, cpu, busiest int64) evidence.Usage {
	s := evidence.NewSeries(evidence.Window{End: end, Hours: 8 * 24})
	for ago := time.Duration(0); ago < 8*day; ago += 2 * time.Minute {
		s.AddCPU(end.Add(-ago), cpu)
		s.AddMemory(end.Add(-ago), 347<<20)
	}
	s.AddCPU(end.Add(-time.Minute), busiest)
	return s.Usage(container)
}

// scale puts a pod under a target of cpu. Its pods run as it is written, with the cpu of an injected proxy.
func scale(t *testing.T, pod *Pod, percent, injected int64) {
	pod.Scalers = []*kube.Object{objectOf(t, fmt.Sprintf("{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, "+
		"metadata: {name: web}, spec: {targetCPUUtilizationPercentage: %d}}", percent))}
	pod.Scalings = []Scaling{{Metric: pod.Scalers[0].Scaler.Metrics[0]}}
	running := evidence.Requests{}
	for i, c := range pod.Template.AllContainers() {
		running[c.Name] = map[corev1.ResourceName]int64{"cpu": SizesOf(pod.Template, nil)[2*i].Request}
	}
	if injected > 0 {
		running["proxy"] = map[corev1.ResourceName]int64{"cpu": injected}
	}
	pod.Runs[0].Running = []evidence.Requests{running}
}

func TestUnderAScaler(t *testing.T) {
	seen := func(usages ...evidence.Usage) func(*Pod) { return func(p *Pod) { p.Runs[0].Usage = usages } }
	fixed := func(p *Pod) { p.Scalings[0].Fixed = Reason{Code: Scaled} }
	quiet := seen(measured("app", 100, 200))
	for name, c := range map[string]struct {
		has, policy, more string
		percent, injected int64
		with              []func(*Pod)
		// want has the outcomes, and then the target.
		want string
	}{
		"the target moves with the request": {percent: 10, want: "200 400 50"},
		"up to 100%":                        {percent: 60, want: "600 400 100"},
		"and no further":                    {percent: 120, want: "hpa 400 120"},
		"a raise lowers it":                 {has: small, percent: 80, want: "200 400 40"},
		"what is injected counts":           {percent: 50, injected: 200, want: "400 400 100"},
		"but not for a container's metric": {percent: 50, injected: 200, want: "500 400 100",
			with: []func(*Pod){func(p *Pod) { p.Scalings[0].Container = "app" }}},
		"a native sidecar counts": {
			more:    "initContainers: [{name: mesh, restartPolicy: Always, resources: {requests: {cpu: 200m}}}]",
			percent: 50,
			want:    "400 400 unsupported unsupported 100",
		},
		"far from scaling, only the request falls": {percent: 50, with: []func(*Pod){quiet}, want: "500 400 50"},
		"which needs no place for the target":      {percent: 50, with: []func(*Pod){quiet, fixed}, want: "500 400 50"},
		"one busy minute is near": {percent: 50, with: []func(*Pod){seen(measured("app", 100, 450))},
			want: "500 400 100"},
		"so is a proxy with no history": {percent: 50, injected: 200, with: []func(*Pod){quiet},
			want: "400 400 100"},
		"a proxy's usage counts": {percent: 50, injected: 200, want: "550 400 50",
			with: []func(*Pod){seen(measured("app", 100, 200), measured("proxy", 50, 100))}},
		"both edits or neither": {percent: 50, with: []func(*Pod){fixed}, want: "hpa 400 50"},
		"also for a raise":      {has: small, percent: 50, with: []func(*Pod){fixed}, want: "hpa 400 50"},
		"no pod in view": {percent: 50, with: []func(*Pod){func(p *Pod) { p.Runs[0].Running = nil }},
			want: "hpa 400 50"},
		"pods of another size": {percent: 50, want: "hpa 400 50",
			with: []func(*Pod){func(p *Pod) { p.Runs[0].Running[0]["app"]["cpu"] = 300 }}},
		"a first request would start it": {has: "requests: {memory: 1Gi}", percent: 50, want: "hpa 400 50"},
		"no limit falls": {has: large + ", limits: {cpu: 2}", policy: "cpu: {limit: follow}",
			percent: 50, want: "500 720 100"},
		"nor a Guaranteed pod's": {has: large + ", limits: {cpu: 1, memory: 1Gi}", policy: "cpu: {limit: follow}",
			percent: 50,
			want:    "hpa guaranteed 50"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := podOf(t, cmp.Or(c.has, large), cmp.Or(c.policy, bold), c.more)
			scale(t, &pod, c.percent, c.injected)
			for _, change := range c.with {
				change(&pod)
			}
			s := Settle([]Pod{pod}, nil, Options{})[0]
			if got := fmt.Sprint(summaryOf(s), " ", s.Targets[0].To); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// The load stays the same in all, and is spread over as many pods as the scaler asks for.
func TestRunsUnderAScalerAddNoPodAndComeToRest(t *testing.T) {
	seeded.Check(t, func(draw *rapid.T) {
		between := func(name string, least, most int64) int64 { return rapid.Int64Range(least, most).Draw(draw, name) }
		request := between("request", 50, 4000)
		percent := between("percent", 10, 130)
		injected := 100 * between("proxy", 0, 2)
		usual := between("usual", 20, 6000)
		fewest := between("fewest", 1, 4)
		hasPrometheus := between("source", 0, 1) == 1
		peak := usual * between("peak", 1, 4)
		podsFor := func(load int64) int64 { return max(fewest, ceilDivide(load*100, (request+injected)*percent)) }
		atUsual, atPeak := podsFor(usual), podsFor(peak)
		for run := 0; ; run++ {
			pod := podOf(t, fmt.Sprintf("requests: {cpu: %dm, memory: 400Mi}", request), "", "")
			scale(t, &pod, percent, injected)
			each := ceilDivide(usual, podsFor(usual))
			pod.Runs[0].Usage = []evidence.Usage{usageOf(evidence.WithMargin(each), 400)}
			if hasPrometheus {
				pod.Runs[0].Usage = []evidence.Usage{measured("app", each, ceilDivide(peak, podsFor(peak))),
					measured("proxy", 0, 0)}
			}
			s := Settle([]Pod{pod}, nil, Options{Threshold: DefaultThreshold})[0]
			if !s.Outcomes[0].Changes() {
				return
			}
			if s.Targets[0].To > max(percent, fullUse) || run > 10 {
				draw.Fatalf("run %d gives %dm at %d%%", run, s.Outcomes[0].To.Request, s.Targets[0].To)
			}
			request, percent = s.Outcomes[0].To.Request, s.Targets[0].To
			if podsFor(usual) > atUsual || podsFor(peak) > atPeak {
				draw.Fatalf("%dm at %d%% gives %d and %d pods, for %d and %d", request, percent, podsFor(usual),
					podsFor(peak),
					atUsual, atPeak)
			}
		}
	})
}

func TestTwoSources(t *testing.T) {
	both := func(spoil func(*evidence.Usage)) func(*Pod, *evidence.Usage) {
		return func(p *Pod, ofVPA *evidence.Usage) {
			spoil(ofVPA)
			p.Runs[0].HasPrometheus = true
			p.Runs[0].Usage = append(p.Runs[0].Usage, measured("app", 100, 100))
		}
	}
	young := func(u *evidence.Usage) { u.History.Length, u.CPU.Uncapped = time.Hour, 3000 }
	runCases(t, map[string]podCase{
		"the larger need of each resource": {policy: bold,
			with: both(func(u *evidence.Usage) { *u = usageOf(200, 100) }),
			want: "200 400"},
		"a VPA with no checkpoint": {policy: bold, want: "200 600",
			with: both(func(u *evidence.Usage) { u.History, u.Memory.Peak, u.Memory.Uncapped = nil, 0, 600 })},
		"whose floor is no need": {policy: bold, want: "126 400",
			with: both(func(u *evidence.Usage) { u.CPU.AtFloor, u.CPU.Peak = true, 0 })},
		"a young VPA stops a cut, and raises nothing": {policy: bold, with: both(young), want: "short-history 400"},
		"what one source knows of trouble holds": {with: both(func(u *evidence.Usage) { u.Crashing = true }),
			want: "crashing crashing"},
	})
}
