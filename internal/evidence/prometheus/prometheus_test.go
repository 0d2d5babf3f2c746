package prometheus

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
)

// noisy has a daily wave, noise, and a burst in some share of its minutes.
func noisy(level, bursts float64) metrics.Load {
	return func(replica int, ago time.Duration) float64 {
		random := rand.New(rand.NewPCG(uint64(replica), uint64(ago)))
		amount := level * (1 + 0.5*math.Sin(ago.Hours()/24*2*math.Pi)) * (0.7 + 0.6*random.Float64())
		if random.Float64() < bursts {
			amount *= 8
		}
		return math.Round(amount)
	}
}

func app(cpu, memory metrics.Load) []metrics.Container {
	return []metrics.Container{{Name: "app", CPU: cpu, Memory: memory, CPURequest: 500, MemoryRequest: 1024}}
}

var (
	flat = metrics.Steady(200)
	// likeVPA have their cpu compared with VPA's.
	likeVPA = []metrics.Workload{
		{Name: "wave", Replicas: 2, Release: 2 * day, Containers: app(noisy(300, 0), flat)},
		{Name: "bursts", Scrape: 30 * time.Second, Containers: app(noisy(120, 0.15), flat)},
		{Name: "idle", Kind: "DaemonSet", Containers: app(noisy(3, 0), flat)},
		{Name: "shrunk", Kind: "StatefulSet", Containers: app(noisy(150, 0).With(2000, 8*day, 4*day), flat)},
		{Name: "grown", Kind: "CronJob", Release: day,
			Containers: app(noisy(150, 0).With(900, 5*time.Hour, day), flat)},
	}
	others = []metrics.Workload{
		{Name: "weekly", Release: day, Containers: app(flat, flat.With(2054, 132*time.Hour, time.Minute))},
		{Name: "on-the-minute", Scrape: 30 * time.Second, Containers: app(func(_ int, ago time.Duration) float64 {
			return 50 + 600*float64(ago%time.Minute/(30*time.Second))
		}, flat)},
		{Name: "no-reason", Rewrite: strings.NewReplacer(reasonMetric, "dropped").Replace,
			Containers: []metrics.Container{{Name: "app", CPU: flat, Memory: flat,
				Killed: 50*time.Hour + 30*time.Minute}}},
		{Name: "young", History: 2 * day, Containers: app(flat, flat)},
		{Name: "no-memory", History: day, Containers: app(flat, nil)},
		{Name: "troubled", History: 12 * day, Containers: []metrics.Container{
			{Name: "killed", CPU: flat, Memory: metrics.Steady(400), MemoryLimit: 512,
				Killed: 50*time.Hour + 30*time.Minute},
			{Name: "healed", CPU: flat, Memory: flat, MemoryLimit: 4096, Killed: 10 * day},
			{Name: "throttled", CPU: flat, Memory: flat, Throttled: 0.4},
		}},
	}
)

func labelled(labels string, workloads ...metrics.Workload) []metrics.Workload {
	workloads = slices.Clone(workloads)
	for i := range workloads {
		workloads[i].Namespace, workloads[i].Labels = "shop", labels
	}
	return workloads
}

// shop has one of its workloads scraped twice, and the series of its whole pods too.
func shop() []metrics.Workload {
	ofPod := likeVPA[0]
	ofPod.Containers = []metrics.Container{{Name: "", CPU: metrics.Steady(9000), Memory: metrics.Steady(9000)}}
	return slices.Concat(labelled(`job="a"`, slices.Concat(likeVPA, others)...),
		labelled(`job="b"`, likeVPA[0]), labelled(`job="c"`, ofPod))
}

func read(t *testing.T, address, selector string) (*evidence.Record, error) {
	return Read(t.Context(), Request{URL: address, Selector: selector, Progress: func(int, int) {},
		Window: evidence.Window{End: metrics.End, Hours: 14 * 24}})
}

// usagesAt returns them by workload and container.
func usagesAt(t *testing.T, address string) map[string]evidence.Usage {
	t.Helper()
	record, err := read(t, address, "")
	if err != nil {
		t.Fatal(err)
	}
	usages := map[string]evidence.Usage{}
	for owner, observed := range record.Workloads {
		for name, series := range observed.Containers {
			usages[owner.Name+"/"+name] = series.Usage(name)
		}
	}
	return usages
}

// counting passes requests on to a server.
func counting(t *testing.T, address string) (string, *atomic.Int64) {
	target, _ := url.Parse(address)
	count, proxy := &atomic.Int64{}, httputil.NewSingleHostReverseProxy(target)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		// The server closes a body once it answers, which the proxy would take for a failure.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}), count
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func checkLikeVPA(t *testing.T, usages map[string]evidence.Usage, w metrics.Workload) {
	vpa, length := metrics.NewRecommender(), 8*day
	if w.Release > 0 {
		length = w.Release
	}
	for release := int(8*day/length) - 1; release >= 0; release-- {
		to := time.Duration(release) * length
		scrapes := slices.Collect(w.Scrapes(to+length, to))
		// A pod's first scrape gives no rate. VPA sees the last one before each minute.
		for i, ago := range scrapes[1:] {
			if minute := ago.Truncate(time.Minute); i+2 == len(scrapes) || scrapes[i+2] < minute {
				for replica := range max(w.Replicas, 1) {
					vpa.Add(w.Pod(release, replica), metrics.End.Add(-minute), int64(w.Containers[0].CPU(replica, ago)),
						1)
				}
			}
		}
	}
	want, _ := vpa.Recommend()
	got := usages[w.Name+"/app"].CPU
	if got.Target != want.Target.Cpu().MilliValue() || got.Lower != want.LowerBound.Cpu().MilliValue() ||
		math.Abs(float64(got.Upper-want.UpperBound.Cpu().MilliValue())) > 1 {
		t.Errorf("%s has %dm in %d-%dm, and VPA %v in %v-%v", w.Name, got.Target, got.Lower, got.Upper,
			want.Target.Cpu(), want.LowerBound.Cpu(), want.UpperBound.Cpu())
	}
}

func checkShop(t *testing.T, usages map[string]evidence.Usage) {
	for _, w := range likeVPA {
		checkLikeVPA(t, usages, w)
	}
	if got := usages["weekly/app"].Memory; got.Peak != 2054 || got.Target != 2363 {
		t.Errorf("the minute's peak of a pod that is gone gives %+v", got)
	}
	if got := usages["no-memory/app"]; got.Memory != nil || got.History.Length != 0 {
		t.Errorf("no samples of memory give %+v and %v", got.Memory, got.History.Length)
	}
	killed := usages["troubled/killed"]
	if ago := metrics.End.Sub(killed.KilledAt); ago != 50*time.Hour || killed.Memory.FatalLimit != 512 {
		t.Errorf("it was killed %v ago, at %dMi", ago, killed.Memory.FatalLimit)
	}
	if got := usages["troubled/healed"].Memory.FatalLimit; got != 0 {
		t.Errorf("a limit far above its usage counts: %d", got)
	}
	for name, want := range map[string][2]string{
		"wave/app": {}, "young/app": {evidence.ShortHistory, evidence.ShortHistory},
		"troubled/killed": {evidence.OOMKilled, evidence.OOMKilled}, "troubled/healed": {},
		"troubled/throttled": {evidence.Throttled, ""}, "bursts/app": {}, "idle/app": {},
		"on-the-minute/app": {evidence.MissedWork, ""}, "no-reason/app": {"", evidence.Restarted},
	} {
		for i, resource := range []corev1.ResourceName{"cpu", "memory"} {
			rules := evidence.Rules{MinHistory: 7 * day, Now: metrics.End}
			if got := evidence.Judge(usages[name], resource, rules).NoCut.Code; got != want[i] {
				t.Errorf("the %s of %s has the doubt %q, not %q", resource, name, got, want[i])
			}
		}
	}
}

func TestARealPrometheus(t *testing.T) {
	t.Parallel()
	address, requests := counting(t, metrics.Prometheus(t, shop()))
	usages := usagesAt(t, address)
	checkShop(t, usages)
	whole := requests.Load()
	if whole > 60 {
		t.Errorf("14 days took %d requests", whole)
	}
	t.Run("that refuses large requests", func(t *testing.T) {
		address, requests := counting(t, metrics.Prometheus(t, shop(), "--query.max-samples=6000"))
		diff := cmp.Diff(usages, usagesAt(t, address), cmpopts.IgnoreFields(evidence.Usage{}, "Series"),
			cmpopts.EquateApprox(1e-3, 0))
		if diff != "" || requests.Load() <= whole {
			t.Errorf("with %d requests for %d:\n%s", requests.Load(), whole, diff)
		}
	})
}

func TestVictoriaMetrics(t *testing.T) {
	t.Parallel()
	checkShop(t, usagesAt(t, metrics.VictoriaMetrics(t, shop())))
}

func TestSeriesThatAreUnfit(t *testing.T) {
	t.Parallel()
	small := metrics.Workload{Name: "web", History: 3 * time.Hour, Containers: app(flat, flat)}
	rewritten := func(pairs ...string) metrics.Workload {
		w := small
		w.Rewrite = strings.NewReplacer(pairs...).Replace
		return w
	}
	slow := small
	slow.Scrape = 5 * time.Minute
	type variant struct {
		labels string
		metrics.Workload
	}
	cases := map[string]struct {
		has      []variant
		selector string
		want     error
		warns    bool
	}{
		"two clusters": {has: []variant{{`cluster="a"`, small}, {`cluster="b"`, small}}, want: ErrSeveralClusters},
		"one of them":  {has: []variant{{`cluster="a"`, small}, {`cluster="b"`, small}}, selector: `cluster="b"`},
		"both, by pattern": {has: []variant{{`cluster="a"`, small}, {`cluster="b"`, small}}, selector: `cluster=~".+"`,
			want: ErrSeveralClusters},
		"one has no label": {has: []variant{{`cluster="a"`, small}, {`job="b"`, small}}, want: ErrSeveralClusters},
		"by another label": {has: []variant{{`stage="a"`, small}, {`stage="b"`, small}}, want: ErrSeveralClusters},
		"which is one's":   {has: []variant{{`stage="a"`, small}, {`stage="b"`, small}}, selector: `stage=~"a|b"`},
		"a label of some nodes": {has: []variant{{`job="a"`, small},
			{`job="b"`, rewritten(",id=", `,eks_cluster_name="a",id=`)}}},
		"two replicas":     {has: []variant{{`prometheus_replica="a"`, small}, {`prometheus_replica="b"`, small}}},
		"a wrong selector": {has: []variant{{`cluster="a"`, small}}, selector: `cluster="b"`, want: ErrNoSeries},
		"text stays text":  {has: []variant{{`cluster="a\"} or up{"`, small}}, selector: `cluster="a\"} or up{"`},
		"no honor_labels": {
			has: []variant{{`job="a"`,
				rewritten("{namespace=", `{namespace="m",pod="x",exported_namespace=`, ",pod=", ",exported_pod=")}},
			want: ErrRelabelled,
		},
		"old names":   {has: []variant{{`job="a"`, rewritten(",container=", ",container_name=")}}, want: ErrRelabelled},
		"no owners":   {has: []variant{{`job="a"`, rewritten("kube_pod_owner", "dropped")}}, want: ErrNoSeries},
		"slow scrape": {has: []variant{{`job="a"`, slow}}, want: ErrNoSeries},
		"no restarts": {has: []variant{{`job="a"`, rewritten(restartsMetric, "dropped")}}, warns: true},
		"no sets":     {has: []variant{{`job="a"`, rewritten("kube_replicaset_owner", "dropped")}}, warns: true},
	}
	var all []metrics.Workload
	for name, c := range cases {
		for _, v := range c.has {
			all = append(all, labelled(v.labels+`,case="`+name+`"`, v.Workload)...)
		}
	}
	address := metrics.Prometheus(t, all)
	for name, c := range cases {
		record, err := read(t, address, `case="`+name+`",`+c.selector)
		if !errors.Is(err, c.want) ||
			err == nil && (len(record.Workloads) != 1 || c.warns != (len(record.Warnings) > 0)) {
			t.Errorf("%s: got %+v and %v, want %v", name, record, err, c.want)
		}
	}
}
