package watch

import (
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// unregistered holds the metrics until a watcher runs: a program that only uses the predicates must not serve them.
type unregistered struct {
	prometheus.Registerer
	all []prometheus.Collector
}

func (u *unregistered) MustRegister(more ...prometheus.Collector) { u.all = append(u.all, more...) }

var collectors unregistered

var registerMetrics = sync.OnceValue(func() (err error) {
	for _, collector := range collectors.all {
		err = errors.Join(err, metrics.Registry.Register(collector))
	}
	return err
})

var (
	factory = promauto.With(&collectors)

	managedVPAs = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "vpagen_managed_vpas",
		Help: "VPAs that the inventory wants.",
	}, []string{"profile"})
	prunesHeld = factory.NewGauge(prometheus.GaugeOpts{
		Name: "vpagen_prunes_held",
		Help: "VPAs that the mass-prune guard keeps, although nothing wants them.",
	})
	configValid = factory.NewGauge(prometheus.GaugeOpts{
		Name: "vpagen_config_valid",
		Help: "0 while the config file is invalid and the last good one is in force.",
	})

	reconcileSeconds = factory.NewHistogram(prometheus.HistogramOpts{
		Name:    "vpagen_reconcile_duration_seconds",
		Help:    "Time to render, plan and write in one pass.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
	})

	createdTotal = byReason("vpagen_vpas_created_total", "VPAs that joined the inventory.",
		"opted-in", "adopted")
	updatedTotal = byReason("vpagen_vpas_updated_total", "VPAs changed to follow a new render.",
		"render", "recreated")
	restoredTotal = byReason("vpagen_vpas_restored_total", "VPAs put back after someone else changed them.",
		"edited", "deleted")
	deletedTotal = byReason("vpagen_vpas_deleted_total", "VPAs deleted.",
		"opted-out", "renamed", "workload-deleted")
	skippedTotal = byReason("vpagen_vpas_skipped_total", "Times that a VPA began to be left as it is.",
		"render-error", "failed", "workload-absent", "not-prunable", "paused", "contested")
	errorsTotal = byReason("vpagen_errors_total", "Errors.", "config", "watch", "pass", "write", "event")
)

// byReason starts each series at zero, so that an alert on its increase sees the first count.
func byReason(name, help string, reasons ...string) *prometheus.CounterVec {
	counter := factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"reason"})
	for _, reason := range reasons {
		counter.WithLabelValues(reason)
	}
	return counter
}
