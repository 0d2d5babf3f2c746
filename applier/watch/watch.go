// Package watch holds a cluster's VPAs to an inventory's record or, when live,
// to a render of the cluster's own workloads. It has no apply path and no
// renderer of its own: it feeds the applier's plan and package fn from caches.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/vpagen/vpagen/internal/cluster"
)

// Options says what to watch. Namespace and Inventory are required.
type Options struct {
	// Namespace holds the inventory, and the lease of the leader.
	Namespace string
	Inventory string
	// Live renders the cluster's own workloads, instead of holding the cluster to what was applied.
	Live bool
	// ConfigFile is the config of a live watcher, which is read again when it changes. Empty means the built-in one.
	ConfigFile string
	// Adopt lets a live watcher take over the VPAs that the autovpa operator left,
	// and managed ones that are in no inventory.
	Adopt bool
	// AllowMassPrune lets a live watcher delete or rename more than 10 VPAs at once that are more than half the
	// inventory, although their workloads do not ask for that themselves.
	AllowMassPrune bool
	// WatchNamespaces limits the watcher to these. Empty means all.
	WatchNamespaces []string
	LeaderElect     bool
	// MetricsAddress and ProbeAddress are host:port. Empty or "0" serves nothing.
	MetricsAddress, ProbeAddress string
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Run watches until the context ends. It fails at once on what no retry can
// mend, such as an invalid config or an inventory of the other kind.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if err := registerMetrics(); err != nil {
		return err
	}
	client, err := cluster.New(config)
	if err != nil {
		return err
	}
	ctx = cluster.WithListener(ctx, logOnce(options.Logger))
	w, err := newWatcher(ctx, client, options)
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		BaseContext:                   func() context.Context { return context.WithoutCancel(ctx) },
		Logger:                        logr.FromSlogHandler(options.Logger.Handler()),
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionReleaseOnCancel: true,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionID:              "vpactl-watch-" + options.Inventory,
	})
	if err != nil {
		return fmt.Errorf("%w; check --health-probe-bind-address and --metrics-bind-address", err)
	}
	rateLimiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](minBackoff, time.Minute)
	w.controller, err = controller.New("vpactl-watch", mgr, controller.Options{
		Reconciler:         w,
		RateLimiter:        rateLimiter,
		SkipNameValidation: new(true),
	})
	if err != nil {
		return err
	}
	ready := func(*http.Request) error {
		select {
		case <-mgr.Elected():
			if !w.caughtUp.Load() {
				return errors.New("the caches are not yet filled")
			}
		default:
			// A standby must be ready, or a rolling update would wait for it for good.
		}
		return nil
	}
	err = errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("caches", ready),
		mgr.Add(manager.RunnableFunc(w.lead)),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
