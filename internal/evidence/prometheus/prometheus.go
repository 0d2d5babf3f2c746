// Package prometheus reads a cluster's history of usage from Prometheus, or a server with its API. It needs the
// metrics of cAdvisor and kube-state-metrics. Each query is for all pods, which are joined to their workloads here.
package prometheus

import (
	"context"
	"fmt"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/promql"
)

// Request says what to read, and where.
type Request struct {
	URL, Selector string
	// HTTPConfigFile may be empty.
	HTTPConfigFile string
	// Namespaces is empty for all.
	Namespaces []string
	evidence.Window
	// Progress is told how much of the work is done.
	Progress func(done, total int)
}

type reader struct {
	*evidence.Record
	ctx      context.Context
	api      v1.API
	progress func(done, total int)
	// chosen is the user's selector. inScope narrows it to the namespaces, and containers to real containers.
	chosen, inScope, containers promql.Selector
	owners                      map[pod]*evidence.Observed
	// lastSeen has the last minute with cpu of each container.
	lastSeen map[container]model.Time
}

type pod struct{ namespace, name model.LabelValue }

type container struct {
	pod
	name model.LabelValue
}

func podOf(m model.Metric) pod             { return pod{m["namespace"], m["pod"]} }
func containerOf(m model.Metric) container { return container{podOf(m), m["container"]} }

// The metrics that nothing can be read without.
const (
	cpuMetric    = "container_cpu_usage_seconds_total"
	memoryMetric = "container_memory_working_set_bytes"
	ownerMetric  = "kube_pod_owner"
)

var (
	// Where a scrape has renamed these, namespace and pod are those of the exporter.
	notRenamed = promql.Selector{{Label: "exported_namespace", Operator: "="}, {Label: "exported_pod", Operator: "="}}
	// A whole pod has series too, as has its sandbox.
	realContainers = promql.Selector{
		{Label: "container", Operator: "!="}, {Label: "container", Operator: "!=", Value: "POD"},
	}
)

// Read returns all of the history or an error, and never a part.
func Read(ctx context.Context, request Request) (*evidence.Record, error) {
	chosen, err := promql.Parse(request.Selector)
	if err != nil {
		return nil, fmt.Errorf("the selector for Prometheus: %w", err)
	}
	if err := promql.CheckURL(request.URL); err != nil {
		return nil, fmt.Errorf("the URL of Prometheus: %w", err)
	}
	r := &reader{
		Record: &evidence.Record{Window: request.Window, Workloads: map[evidence.Owner]*evidence.Observed{}},
		ctx:    ctx, progress: request.Progress, chosen: chosen, inScope: chosen.With(notRenamed...),
		owners: map[pod]*evidence.Observed{}, lastSeen: map[container]model.Time{},
	}
	if r.api, err = newAPI(request.URL, request.HTTPConfigFile); err != nil {
		return nil, err
	}
	// More would not fit into the URL of a server that takes no POST.
	const mostNamespaces = 50
	if n := len(request.Namespaces); n > 0 && n <= mostNamespaces {
		r.inScope = r.inScope.With(promql.OneOf("namespace", request.Namespaces))
	}
	r.containers = r.inScope.With(realContainers...)
	for _, read := range []func() error{
		r.survey, r.readOwners, r.readMemory, r.readCPU, r.readCPUTime,
		r.readThrottling, r.readRestarts, r.readKills, r.readRequests,
	} {
		err := read()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, fmt.Errorf("reading Prometheus at %s: %w", request.URL, err)
		}
	}
	return r.Record, nil
}

func (r *reader) warn(metric, consequence string) {
	r.Warnings = append(r.Warnings, "Prometheus has no "+metric+", so "+consequence+"; stop dropping that metric")
}

// seriesOf returns nil for a pod that has no workload.
func (r *reader) seriesOf(m model.Metric) *evidence.Series {
	observed, name := r.owners[podOf(m)], string(m["container"])
	if observed == nil {
		return nil
	}
	if observed.Containers[name] == nil {
		observed.Containers[name] = evidence.NewSeries(r.Window)
	}
	return observed.Containers[name]
}

// eachHour hands over each point of an hourly query, and counts the series of the answer.
func (r *reader) eachHour(
	text string, use func(s *evidence.Series, c container, at time.Time, value float64)) (int, error,
) {
	count := 0
	err := r.each(hourly(text), func(answer model.Matrix) {
		count += len(answer)
		for _, stream := range answer {
			if series := r.seriesOf(stream.Metric); series != nil {
				for _, point := range stream.Values {
					use(series, containerOf(stream.Metric), point.Timestamp.Time(), float64(point.Value))
				}
			}
		}
	})
	return count, err
}
