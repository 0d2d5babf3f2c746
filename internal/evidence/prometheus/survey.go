package prometheus

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/promql"
)

// The ways in which a server's series can be unfit.
var (
	ErrNoSeries        = errors.New("it has no series")
	ErrRelabelled      = errors.New("its labels are renamed")
	ErrSeveralClusters = errors.New("it has series of several clusters")
)

// labelValues has those of each label. A series that lacks a label has the empty value.
type labelValues map[model.LabelName]map[model.LabelValue]bool

// survey makes sure that the series are there, under their usual labels, and are of one cluster.
func (r *reader) survey() error {
	r.Seen = r.Length()
	var found []labelValues
	for _, metric := range []string{ownerMetric, memoryMetric} {
		selector := r.inScope.With(promql.Matcher{Label: "namespace", Operator: "!="},
			promql.Matcher{Label: "pod", Operator: "!="})
		if metric == memoryMetric {
			selector = selector.With(realContainers...)
		}
		answer, err := r.all(query{"group without(namespace,pod,container,uid,id,name,image,owner_kind,owner_name," +
			"owner_is_controller)(last_over_time(" + metric + selector.String() + "[1h]))", time.Hour, longestPart})
		if err != nil {
			return err
		}
		if len(answer) == 0 {
			return r.whyNone(metric)
		}
		first := model.Latest
		for _, stream := range answer {
			first = min(first, stream.Values[0].Timestamp)
		}
		r.Seen = min(r.Seen, r.End.Sub(first.Time())+time.Hour)
		found = append(found, valuesOf(answer))
	}
	return r.checkOneCluster(found[0], found[1])
}

func valuesOf(answer model.Matrix) labelValues {
	values := labelValues{}
	for _, stream := range answer {
		for name := range stream.Metric {
			values[name] = map[model.LabelValue]bool{}
		}
	}
	for _, stream := range answer {
		for name := range values {
			values[name][stream.Metric[name]] = true
		}
	}
	return values
}

var (
	clusterLabel = regexp.MustCompile(`(?i)cluster(_?(name|id))?$`)
	// scrapeLabel matches those that differ within one cluster.
	scrapeLabel = regexp.MustCompile(
		`^(job|endpoint|metrics_path|container|__name__)$|instance|service|address|port$|node|host|zone|replica|shard`)
)

// checkOneCluster goes by more than a label's name: one that both exporters' series have comes from whoever collects
// them, and its values tell the collectors apart.
func (r *reader) checkOneCluster(owners, containers labelValues) error {
	for _, values := range []labelValues{owners, containers} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			isChosen := r.chosen.Names(string(name))
			isOfBoth := owners[name] != nil && containers[name] != nil
			seen := slices.Sorted(maps.Keys(values[name]))
			// Only some nodes may have a label. Or the user takes the series from before it for that cluster's.
			if seen[0] == "" && (isChosen || owners[name] == nil) {
				seen = seen[1:]
			}
			isExternal := isOfBoth && !isChosen && !scrapeLabel.MatchString(string(name))
			if len(seen) < 2 || !isExternal && !clusterLabel.MatchString(string(name)) {
				continue
			}
			fix := fmt.Sprintf("choose one, as in --prometheus-selector '%s=%.60q'", name, seen[1])
			if seen[0] == "" || !clusterLabel.MatchString(string(name)) {
				fix += fmt.Sprintf(", or both with =~%.120q if they are one cluster", seen[1]+"|"+seen[0])
			}
			return fmt.Errorf("%w, with %s %.60q and %.60q; %s", ErrSeveralClusters, name, seen[0], seen[1], fix)
		}
	}
	return nil
}

// whyNone returns the error for a metric with no series that can be used.
func (r *reader) whyNone(metric string) error {
	exporter := map[bool]string{true: "kube-state-metrics",
		false: "the kubelets' /metrics/cadvisor"}[metric == ownerMetric]
	for i, selector := range []promql.Selector{r.chosen, nil} {
		answer, err := r.all(summary("topk(1,last_over_time(" + metric + selector.String() + span + "))"))
		switch {
		case err != nil:
			return err
		case len(answer) == 0:
		case i == 0 && !isRenamed(answer[0].Metric):
			return fmt.Errorf("%w of %s in the namespaces of the workloads; check that it watches their cluster",
				ErrNoSeries, metric)
		case i == 1:
			return fmt.Errorf("%w of %s%s, only others; correct the selector", ErrNoSeries, metric, r.chosen)
		default:
			return fmt.Errorf("%w: %s has %.300s, and needs its own namespace, pod and container; "+
				"scrape %s with honor_labels: true, and rename none of those",
				ErrRelabelled, metric, fmt.Sprint(slices.Sorted(maps.Keys(answer[0].Metric))), exporter)
		}
	}
	return fmt.Errorf("%w of %s in the %s up to %s; have it scrape %s, or check the tenant and --as-of",
		ErrNoSeries, metric, evidence.Age(r.Length()), r.End.UTC().Format(time.RFC3339), exporter)
}

func isRenamed(m model.Metric) bool {
	return m["namespace"] == "" || m["pod"] == "" || m["exported_namespace"] != "" || m["exported_pod"] != "" ||
		m["container_name"] != ""
}
