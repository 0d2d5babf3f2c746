// Package testmetrics makes up the history of workloads, as cAdvisor and kube-state-metrics would have told it, and
// serves it from a real Prometheus or VictoriaMetrics on loopback.
package testmetrics

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
)

// End is when each history ends. It is the date of the made-up dumps too.
var End = time.Date(2026, time.December, 26, 0, 0, 0, 0, time.UTC)

// Day is the unit of histories.
const Day = 24 * time.Hour

// Workload is a Deployment, or one of the Kind StatefulSet, CronJob or DaemonSet.
type Workload struct {
	Kind, Namespace, Name string
	// Labels go on every series, as in cluster="a".
	Labels string
	// By default it has one pod for 8 days. All its pods are replaced after each Release, if that is set.
	Replicas         int
	History, Release time.Duration
	// Scrape is by default a minute.
	Scrape     time.Duration
	Containers []Container
	// Rewrite, if set, changes the name and the labels of each series. It drops one by returning "".
	Rewrite func(series string) string
}

// Load gives the millicores or the Mi of one replica, some time before the End.
type Load func(replica int, ago time.Duration) float64

// Steady returns a load that never changes.
func Steady(amount float64) Load { return func(int, time.Duration) float64 { return amount } }

// With returns the load with another amount for some minutes, which start some time before the End.
func (l Load) With(amount float64, start, length time.Duration) Load {
	return func(replica int, ago time.Duration) float64 {
		if ago <= start && ago > start-length {
			return amount
		}
		return l(replica, ago)
	}
}

// Container has its requests and limits in millicores and Mi. Zero stands for none.
type Container struct {
	Name                                   string
	CPU, Memory                            Load
	CPURequest, MemoryRequest, MemoryLimit float64
	// Throttled is the share of its periods. Killed is how long before the End its first replica was OOM-killed.
	Throttled float64
	Killed    time.Duration
}

// A life is one pod's, from one time before the End to another.
type life struct {
	replica  int
	name     string
	from, to time.Duration
}

// Pod returns the name of a pod, whose release counts back from the last.
func (w Workload) Pod(release, replica int) string {
	if w.Kind == "StatefulSet" {
		return fmt.Sprintf("%s-%d", w.Name, replica)
	}
	return fmt.Sprintf("%s-r%d-p%d", w.Name, release, replica)
}

// Scrapes yields how long before the End each one is, between two such times. None is on a full minute.
func (w Workload) Scrapes(from, to time.Duration) iter.Seq[time.Duration] {
	return every(cmp.Or(w.Scrape, time.Minute), from, to)
}

func every(interval, from, to time.Duration) iter.Seq[time.Duration] {
	return func(yield func(time.Duration) bool) {
		for ago := from - 7*time.Second; ago > to && yield(ago); ago -= interval { //nolint:revive // yield is the body
		}
	}
}

type writer struct {
	*bufio.Writer
	Workload
}

// Write writes the workloads as OpenMetrics.
func Write(to io.Writer, workloads ...Workload) error {
	out := bufio.NewWriterSize(to, 1<<20)
	for _, workload := range workloads {
		w, history := writer{out, workload}, cmp.Or(workload.History, 8*Day)
		length := cmp.Or(w.Release, history)
		for release := int((history - 1) / length); release >= 0; release-- {
			to := time.Duration(release) * length
			w.writeRelease(release, min(to+length, history), to)
		}
	}
	_, _ = out.WriteString("# EOF\n") // Flush has the error
	return out.Flush()
}

// kube-state-metrics is scraped less often, to keep the files small.
const stateInterval = 5 * time.Minute

func constant(value float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return value }
}

func (w writer) writeRelease(release int, from, to time.Duration) {
	owner := func(kind, name string) string {
		return fmt.Sprintf(`owner_kind=%q,owner_name=%q,owner_is_controller="true"`, kind, name)
	}
	kind, between := cmp.Or(w.Kind, "Deployment"), fmt.Sprintf("%s-r%d", w.Name, release)
	above, states := owner(kind, w.Name), every(stateInterval, from, to)
	switch kind {
	case "Deployment":
		w.series("kube_replicaset_owner", fmt.Sprintf("replicaset=%q,%s", between, above), states, constant(1))
		above = owner("ReplicaSet", between)
	case "CronJob":
		w.series("kube_job_owner", fmt.Sprintf("job_name=%q,%s", between, above), states, constant(1))
		above = owner("Job", between)
	}
	for replica := range cmp.Or(w.Replicas, 1) {
		pod := life{replica, w.Pod(release, replica), from, to}
		w.series("kube_pod_owner", fmt.Sprintf(`pod=%q,uid="%[1]s-%d",%s`, pod.name, release, above), states,
			constant(1))
		for _, c := range w.Containers {
			w.writeUsage(pod, c)
			w.writeState(pod, c)
		}
	}
}

func (w writer) writeUsage(pod life, c Container) {
	labels := fmt.Sprintf(`pod=%q,container=%q,id="/%[1]s/%[3]d"`, pod.name, c.Name, pod.to/time.Hour)
	scrapes, interval := w.Scrapes(pod.from, pod.to), cmp.Or(w.Scrape, time.Minute).Seconds()
	if c.CPU != nil {
		used := 0.0
		w.series("container_cpu_usage_seconds_total", labels, scrapes, func(ago time.Duration) float64 {
			used += c.CPU(pod.replica, ago) * interval
			return used / 1000
		})
	}
	if c.Memory != nil {
		w.series("container_memory_working_set_bytes", labels, scrapes, func(ago time.Duration) float64 {
			return c.Memory(pod.replica, ago) * (1 << 20)
		})
	}
	for metric, share := range map[string]float64{"periods": 1, "throttled_periods": c.Throttled} {
		if c.Throttled > 0 {
			w.series("container_cpu_cfs_"+metric+"_total", labels, scrapes, func(ago time.Duration) float64 {
				return float64(int((pod.from - ago).Seconds() * 10 * share))
			})
		}
	}
}

func (w writer) writeState(pod life, c Container) {
	labels := fmt.Sprintf(`pod=%q,container=%q,uid="%[1]s-%[3]d"`, pod.name, c.Name, pod.to/time.Hour)
	states := every(stateInterval, pod.from, pod.to)
	size := func(section, resource string, amount float64) {
		if amount > 0 {
			w.series("kube_pod_container_resource_"+section, labels+",resource="+strconv.Quote(resource), states,
				constant(amount))
		}
	}
	size("requests", "cpu", c.CPURequest/1000)
	size("requests", "memory", c.MemoryRequest*(1<<20))
	size("limits", "memory", c.MemoryLimit*(1<<20))
	isKilled := pod.replica == 0 && c.Killed < pod.from && c.Killed > pod.to
	w.series("kube_pod_container_status_restarts_total", labels, states, func(ago time.Duration) float64 {
		if isKilled && ago < c.Killed {
			return 1
		}
		return 0
	})
	if isKilled {
		w.series("kube_pod_container_status_last_terminated_reason", labels+`,reason="OOMKilled"`,
			every(stateInterval, c.Killed, pod.to), constant(1))
	}
}

func (w writer) series(metric, labels string, times iter.Seq[time.Duration], value func(ago time.Duration) float64) {
	name := fmt.Sprintf("%s{namespace=%q,%s}", metric, w.Namespace, strings.TrimSuffix(labels+","+w.Labels, ","))
	if w.Rewrite != nil {
		name = w.Rewrite(name)
	}
	for ago := range times {
		if name != "" {
			line := strconv.AppendFloat(append(append(w.AvailableBuffer(), name...), ' '), value(ago), 'f', -1, 64)
			_, _ = w.Write(append(strconv.AppendInt(append(line, ' '), End.Add(-ago).Unix(), 10),
				'\n')) // Flush has the error
		}
	}
}
