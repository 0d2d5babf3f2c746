package prometheus

import (
	"time"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/evidence/promql"
)

const (
	periodsMetric   = "container_cpu_cfs_periods_total"
	throttledMetric = "container_cpu_cfs_throttled_periods_total"
	restartsMetric  = "kube_pod_container_status_restarts_total"
	reasonMetric    = "kube_pod_container_status_last_terminated_reason"
)

// readThrottling finds no series for a container with no limit of cpu.
func (r *reader) readThrottling() error {
	all, err := r.eachHour(perContainer("increase("+periodsMetric+"%s[1h])", r.containers),
		func(s *evidence.Series, _ container, at time.Time, periods float64) { s.AddPeriods(at, periods, 0) })
	if err != nil {
		return err
	}
	held, err := r.eachHour(perContainer("increase("+throttledMetric+"%s[1h])", r.containers),
		func(s *evidence.Series, _ container, at time.Time, periods float64) { s.AddPeriods(at, 0, periods) })
	if err != nil || all > 0 && held > 0 {
		return err
	}
	limits := r.containers.With(promql.Matcher{Label: "resource", Operator: "=", Value: "cpu"})
	answer, err := r.at("group(last_over_time(kube_pod_container_resource_limits"+limits.String()+"[1h]))", r.End)
	if len(answer) > 0 {
		r.warn(map[bool]string{true: periodsMetric, false: throttledMetric}[all == 0], "throttling is not seen")
	}
	return err
}

// restarted has windows that overlap, so that no restart falls between two.
func (r *reader) restarted() string {
	return perContainer("increase("+restartsMetric+"%s[65m])", r.containers) + ">0"
}

// readRestarts finds those with no reason, which may be kills.
func (r *reader) readRestarts() error {
	answer, err := r.all(summary("group(last_over_time(" + restartsMetric + r.containers.String() + span + "))"))
	if err != nil {
		return err
	}
	if len(answer) == 0 && len(r.owners) > 0 {
		r.warn(restartsMetric, "only the pods in view show OOM kills")
	}
	_, err = r.eachHour(r.restarted()+" unless "+perContainer("max_over_time("+reasonMetric+"%s[1h])", r.containers),
		func(s *evidence.Series, _ container, at time.Time, _ float64) { s.AddRestart(at) })
	return err
}

// readKills dates a kill by the restart that follows it, as its reason stays set for days. A container that is not
// restarted is dated by when it first has that reason.
func (r *reader) readKills() error {
	byOOM := r.containers.With(promql.Matcher{Label: "reason", Operator: "=", Value: "OOMKilled"})
	const ended = "max_over_time(kube_pod_container_status_terminated_reason%[1]s[1h]"
	kills := "(" + r.restarted() + " and " +
		perContainer("max_over_time("+reasonMetric+"%s[1h])==1", byOOM) + ") or " +
		perContainer(ended+")==1 unless "+ended+" offset 1h)==1", byOOM)
	type kill struct {
		container
		at time.Time
	}
	found := map[kill]bool{}
	_, err := r.eachHour(kills, func(s *evidence.Series, c container, at time.Time, _ float64) {
		s.AddKill(at, 0)
		found[kill{c, at}] = true
	})
	if err != nil || len(found) == 0 {
		return err
	}
	// The smallest is taken, since a pod of the same name may have had it raised within the hour.
	limits := r.containers.With(promql.Matcher{Label: "resource", Operator: "=", Value: "memory"})
	_, err = r.eachHour("min by(namespace,pod,container)(min_over_time(kube_pod_container_resource_limits"+
		limits.String()+"[65m]))", func(s *evidence.Series, c container, at time.Time, bytes float64) {
		if found[kill{c, at}] {
			s.AddKill(at, bytes)
		}
	})
	return err
}
