package main

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
)

const learning = 7 * metrics.Day

// amounts are millicores and Mi, in the order of kube.Resources.
type amounts [2]float64

// A point is the usage from its time until the next one's.
type point struct {
	at time.Duration
	amounts
}

// readTrace takes 1% for 40m and for 82Mi, as on a machine with 4 cores and 8Gi.
func readTrace(name string) map[string][]point {
	file := must(os.Open(name))
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		text = must(gzip.NewReader(file))
	}
	rows, trace := must(csv.NewReader(text).ReadAll()), map[string][]point{}
	if len(rows) < 2 || strings.Join(rows[0], ",") != "series,seconds,cpu,memory" {
		check(errors.New(name + " needs the columns series,seconds,cpu,memory"))
	}
	for _, row := range rows[1:] {
		number := func(i int) float64 { return must(strconv.ParseFloat(row[i], 64)) }
		trace[row[0]] = append(trace[row[0]],
			point{time.Duration(number(1)) * time.Second, amounts{40 * number(2), 82 * number(3)}})
	}
	return trace
}

var policies = []string{"VPA's target", "KRR's rule", "ours, by Prometheus", "ours, by a VPA"}

// requestsFor returns those of each of the policies.
func requestsFor(past []point) []amounts {
	vpa := metrics.NewRecommender()
	series := evidence.NewSeries(evidence.Window{End: metrics.End, Hours: int(learning.Hours())})
	var cpus []float64
	var peak float64
	for i, ago := 0, learning; ago > 0; ago -= time.Minute {
		if i+1 < len(past) && past[i+1].at <= learning-ago {
			i++
		}
		at := metrics.End.Add(time.Minute - ago)
		millicores := math.Round(past[i].amounts[0])
		bytes := past[i].amounts[1] * (1 << 20)
		vpa.Add("pod", at, int64(millicores), int64(bytes))
		series.AddCPU(at, int64(millicores))
		series.AddMemory(at, bytes)
		cpus, peak = append(cpus, millicores), max(peak, past[i].amounts[1])
	}
	slices.Sort(cpus)
	status, checkpoint := vpa.Recommend()
	object := &vpav1.VerticalPodAutoscaler{}
	object.Status.Recommendation = &vpav1.RecommendedPodResources{}
	return []amounts{
		{float64(status.Target.Cpu().MilliValue()), float64(status.Target.Memory().Value()) / (1 << 20)},
		{cpus[len(cpus)*95/100], peak * 1.15},
		firstRequests(series.Usage("app")), firstRequests(evidence.OfVPA(object, status, checkpoint)),
	}
}

// firstRequests are those that the default policy gives a container with none, so that no maxCut flatters them.
func firstRequests(usage evidence.Usage) (requests amounts) {
	pod := decide.Pod{
		Template: &kube.Template{Containers: []kube.Container{{Name: "app"}}}, Asked: true,
		Policy: profiles.Builtin().Rightsize, Runs: []decide.Run{{Usage: []evidence.Usage{usage}}},
	}
	for i, o := range decide.Settle([]decide.Pod{pod}, nil, decide.Options{})[0].Outcomes {
		requests[i] = float64(o.To.Request)
		if o.Skip.IsSet() {
			check(fmt.Errorf("the policy skips a series: %s", o.Skip.Code))
		}
	}
	return requests
}

// A score is one policy's, for one resource. Its shares are means over the series, in percent.
type score struct {
	overruns    int
	over, slack float64
}

func (s *score) add(request float64, later []point, resource, allSeries int) {
	over, weight := 0.0, 100/float64(len(later)*allSeries)
	for _, p := range later {
		s.slack += weight * (1 - p.amounts[resource]/request)
		if p.amounts[resource] > request {
			over += weight
		}
	}
	s.over += over
	if over > 0 {
		s.overruns++
	}
}

// policy learns from a week of each series in the trace, and is judged on the rest.
func (b *bench) policy() {
	if os.Getenv("TRACE") == "" {
		fmt.Println("\nThe policy is not scored; name a trace, as in TRACE=usage.csv.gz")
		return
	}
	trace, scores := readTrace(os.Getenv("TRACE")), make([][2]score, len(policies))
	for _, name := range slices.Sorted(maps.Keys(trace)) {
		split := slices.IndexFunc(trace[name], func(p point) bool { return p.at >= learning })
		if split < 1 {
			check(fmt.Errorf("the series %s must start at 0 seconds, and last over a week", name))
		}
		for i, requests := range requestsFor(trace[name][:split]) {
			for resource, request := range requests {
				scores[i][resource].add(request, trace[name][split:], resource, len(trace))
			}
		}
	}
	fmt.Printf("\n| policy, on %d series | memory: overruns | slack | cpu: overruns | time over | slack |\n",
		len(trace))
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for i, name := range policies {
		cpu, memory := scores[i][0], scores[i][1]
		fmt.Printf("| %s | %d | %.1f%% | %d | %.1f%% | %.1f%% |\n", name, memory.overruns, memory.slack, cpu.overruns,
			cpu.over, cpu.slack)
	}
	checkScores(scores[0], scores[1], scores[2:])
}

// checkScores holds only the slack of memory against KRR's. cpu is VPA's figure, and so has its slack.
func checkScores(vpa, krr [2]score, ours [][2]score) {
	const memory, mostSlack = 1, 4
	for _, own := range ours {
		for i, name := range kube.Resources {
			if own[i].overruns > min(vpa[i].overruns, krr[i].overruns) ||
				i == memory && own[i].slack > krr[i].slack+mostSlack {
				check(fmt.Errorf("the default policy for %s has more overruns than a peer, or too much slack", name))
			}
		}
	}
}
