package prometheus

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/promql"
)

// perContainer takes the largest, as two scrapers or a restart give one container several series.
func perContainer(format string, selector promql.Selector) string {
	return "max by(namespace,pod,container)(" + fmt.Sprintf(format, selector) + ")"
}

func (r *reader) readMemory() error {
	_, err := r.eachHour(perContainer("max_over_time("+memoryMetric+"%s[1h])", r.containers),
		func(s *evidence.Series, c container, at time.Time, bytes float64) {
			s.AddMemory(at, bytes)
			r.owners[c.pod].Sampled[string(c.pod.name)] = true
		})
	return err
}

func (r *reader) readCPUTime() error {
	_, err := r.eachHour(perContainer("increase("+cpuMetric+"%s[1h])", r.containers),
		func(s *evidence.Series, _ container, _ time.Time, seconds float64) { s.AddCPUTime(seconds) })
	return err
}

// readCPU takes the last scrape's rate of each minute, as VPA does. Any longer one would flatten the bursts.
func (r *reader) readCPU() error {
	text := "round(1000*" + perContainer("irate("+cpuMetric+"%s[2m])", r.containers) + ")"
	err := r.each(query{text, time.Minute, day / 2}, func(answer model.Matrix) {
		bySeries := map[*evidence.Series]model.Matrix{}
		var latest model.Time
		for _, stream := range answer {
			last := stream.Values[len(stream.Values)-1].Timestamp
			r.lastSeen[containerOf(stream.Metric)], latest = last, max(latest, last)
			if series := r.seriesOf(stream.Metric); series != nil {
				bySeries[series] = append(bySeries[series], stream)
			}
		}
		for series, pods := range bySeries {
			addMinutes(series, pods)
		}
		if latest > 0 {
			r.progress(int(latest.Time().Sub(r.Start()).Hours()), r.Hours)
		}
	})
	if err == nil && len(r.lastSeen) == 0 && len(r.owners) > 0 {
		return fmt.Errorf(
			"%w of %s with two samples in two minutes; keep that metric, and scrape it each minute or oftener",
			ErrNoSeries, cpuMetric)
	}
	return err
}

// addMinutes merges the points of a container's pods by their time, and uses them up.
func addMinutes(series *evidence.Series, pods model.Matrix) {
	var samples []int64
	for len(pods) > 0 {
		at := model.Latest
		for _, stream := range pods {
			at = min(at, stream.Values[0].Timestamp)
		}
		samples = samples[:0]
		for _, stream := range pods {
			if point := stream.Values[0]; point.Timestamp == at {
				samples, stream.Values = append(samples, int64(point.Value)), stream.Values[1:]
			}
		}
		series.AddCPU(at.Time(), samples...)
		pods = slices.DeleteFunc(pods, func(stream *model.SampleStream) bool { return len(stream.Values) == 0 })
	}
}

// readRequests gives each workload the pods that ran last, with all that was injected into them.
func (r *reader) readRequests() error {
	if len(r.lastSeen) == 0 {
		return nil
	}
	latest := slices.Max(slices.Collect(maps.Values(r.lastSeen)))
	selector := r.inScope.With(promql.OneOf("resource", []string{"cpu", "memory"}))
	answer, err := r.at(fmt.Sprintf("max by(namespace,pod,container,resource)("+
		"last_over_time(kube_pod_container_resource_requests%[1]s[1h]) or "+
		"last_over_time(kube_pod_init_container_resource_requests%[1]s[1h]))", selector), latest.Time())
	pods, isKnown := map[pod]evidence.Requests{}, map[pod]bool{}
	for c, at := range r.lastSeen {
		if latest.Sub(at) <= 2*time.Minute && r.owners[c.pod] != nil {
			if pods[c.pod] == nil {
				pods[c.pod] = evidence.Requests{}
			}
			pods[c.pod][string(c.name)] = map[corev1.ResourceName]int64{}
		}
	}
	for _, stream := range answer {
		c, name := containerOf(stream.Metric), corev1.ResourceName(stream.Metric["resource"])
		if requests := pods[c.pod][string(c.name)]; requests != nil {
			amount := resource.NewMilliQuantity(int64(stream.Values[0].Value*1000+0.5), resource.DecimalSI)
			requests[name], isKnown[c.pod] = evidence.Units(name, *amount), true
		}
	}
	for p := range isKnown {
		r.owners[p].Running = append(r.owners[p].Running, pods[p])
	}
	return err
}
