package watch

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// checkedKinds are read for the checks and the fits. A watcher that may not list them goes on without.
var checkedKinds = map[schema.GroupKind]cluster.Resource{
	kube.BudgetKind:     namespacedV1(kube.BudgetKind, "poddisruptionbudgets"),
	kube.LimitRangeKind: namespacedV1(kube.LimitRangeKind, "limitranges"),
	kube.QuotaKind:      namespacedV1(kube.QuotaKind, "resourcequotas"),
}

func namespacedV1(kind schema.GroupKind, plural string) cluster.Resource {
	resource := schema.GroupVersionResource{Group: kind.Group, Version: "v1", Resource: plural}
	return cluster.Resource{GroupVersionResource: resource, Namespaced: true}
}

// probeChecked returns ErrNotServed for a kind that may not be listed, so that it is probed again later.
// It logs each such kind once.
func (w *watcher) probeChecked(ctx context.Context, kind schema.GroupKind) error {
	for _, feed := range w.feeds(checkedKinds[kind], true) {
		switch err := feed.Probe(ctx); {
		case apierrors.IsForbidden(err):
			if !w.unreadable[kind] {
				w.Logger.Warn("some checks do not run; grant list and watch on this kind", "kind", kind.Kind)
			}
			w.unreadable[kind] = true
			return cluster.ErrNotServed
		case err != nil:
			return err
		}
	}
	return nil
}

// checkLevels turns off the check for missing PodDisruptionBudgets while they cannot be read.
func (w *watcher) checkLevels() map[string]finding.Severity {
	if w.kinds[kube.BudgetKind] != nil {
		return w.activeConfig.Checks.Levels
	}
	levels := maps.Clone(w.activeConfig.Checks.Levels)
	levels[checks.UnbudgetedEviction.Name] = checks.Off
	return levels
}
