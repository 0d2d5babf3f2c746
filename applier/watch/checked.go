package watch

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/profiles"
)

// checkedKinds are read for the checks alone. They shape no VPA, so a watcher that may not list them goes on without.
var checkedKinds = map[schema.GroupKind]cluster.Resource{
	kube.BudgetKind:     {GroupVersionResource: kube.BudgetKind.WithVersion("v1").GroupVersion().WithResource("poddisruptionbudgets"), Namespaced: true},
	kube.LimitRangeKind: {GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "limitranges"}, Namespaced: true},
	kube.QuotaKind:      {GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "resourcequotas"}, Namespaced: true},
}

// probeChecked takes a kind that may not be listed for one that is not served, which is looked for again. It logs that once.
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

// checkLevels turns off the check that would take budgets that are unread for budgets that are missing.
func (w *watcher) checkLevels() map[string]profiles.Level {
	if w.kinds[kube.BudgetKind] != nil {
		return w.inForce.Checks
	}
	levels := maps.Clone(w.inForce.Checks)
	levels[checks.UnbudgetedEviction.Name] = profiles.LevelOff
	return levels
}
