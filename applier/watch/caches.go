package watch

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/vpagen/vpagen/applier/internal/mirror"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

var (
	namespaces = cluster.Resource{
		GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "namespaces"},
	}
	namespaceDigest = mirror.Digests(kube.NamespaceKind.WithVersion("v1"))
)

type caches struct {
	vpas *mirror.Mirror[*vpa.VPA]
	// kinds has the workloads and, when live, the scalers and what the checks read.
	kinds map[schema.GroupKind]*kindCache
	// unreadable has those of checkedKinds that were refused.
	unreadable map[schema.GroupKind]bool
	// A Role can grant get on its own Namespace, but not watch. So a watcher
	// of some namespaces polls them, and only one of all has a mirror.
	namespaceMirror  *mirror.Mirror[*mirror.Digest]
	polledNamespaces map[string]*mirror.Digest
}

// A route sends the events that pass a filter to the backlog.
type route struct {
	filter predicate.Predicate
	mark   func(*work, client.Object)
}

func (w *watcher) feeds(resource cluster.Resource, metadataOnly bool) (feeds []cluster.Feed) {
	watched := w.WatchNamespaces
	if len(watched) == 0 {
		watched = []string{""}
	}
	for _, namespace := range watched {
		feeds = append(feeds, cluster.Feed{Client: w.client, In: resource.In(namespace), MetadataOnly: metadataOnly})
	}
	return feeds
}

func (w *watcher) watchFailed(ctx context.Context, reflector *cache.Reflector, err error) {
	if ctx.Err() == nil {
		errorsTotal.WithLabelValues("watch").Inc()
		w.Logger.Warn("cannot watch; trying again", "resource", reflector.TypeDescription(), "error", err.Error())
	}
}

// start runs informers that last as long as the leader.
func (w *watcher) start(informers []cache.SharedIndexInformer, routes ...route) (err error) {
	for _, informer := range informers {
		err = errors.Join(err, informer.SetWatchErrorHandlerWithContext(w.watchFailed))
	}
	return errors.Join(err, w.run(w.leading, informers, routes...))
}

func (w *watcher) run(ctx context.Context, informers []cache.SharedIndexInformer, routes ...route) error {
	var errs []error
	for _, informer := range informers {
		for _, r := range routes {
			enqueue := func(_ context.Context, o client.Object) []reconcile.Request {
				w.backlog.note(func(b *work) { r.mark(b, o) })
				return []reconcile.Request{pass}
			}
			errs = append(errs, w.controller.Watch(&source.Informer{
				Informer:   informer,
				Predicates: []predicate.Predicate{r.filter},
				Handler:    handler.EnqueueRequestsFromMapFunc(enqueue),
			}))
		}
		go informer.RunWithContext(ctx)
	}
	return errors.Join(errs...)
}

func markRender(b *work, o client.Object) { b.render[o.GetNamespace()] = true }

func markNamespace(b *work, o client.Object) { b.render[o.GetName()] = true }

func markVPA(b *work, o client.Object) { b.vpas[client.ObjectKeyFromObject(o)] = true }

func markInventory(b *work, _ client.Object) { b.inventory = true }

// markNeighbours plans a whole namespace, since a VPA that came, went or changed hands affects the others there.
func markNeighbours(b *work, o client.Object) {
	b.plan[o.GetNamespace()] = true
	if o.GetLabels()[keys.Managed] != "true" {
		markRender(b, o)
	}
}

// startCaches starts those that every pass needs. The kinds follow from the record or the config.
func (w *watcher) startCaches() error {
	w.kinds = map[schema.GroupKind]*kindCache{}
	w.polledNamespaces = map[string]*mirror.Digest{}
	w.unreadable = map[schema.GroupKind]bool{}
	w.vpas = mirror.New(w.feeds(cluster.VPAs, false), mirror.ReduceVPA)
	parentFeed := cluster.Feed{
		Client:       w.client,
		In:           cluster.ConfigMaps.In(w.Namespace),
		Only:         w.Inventory,
		MetadataOnly: true,
	}
	parentDigest := mirror.Digests(schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"})
	parent := mirror.New([]cluster.Feed{parentFeed}, parentDigest)
	var namespaceErr error
	if w.Live && len(w.WatchNamespaces) == 0 {
		w.namespaceMirror = mirror.New(w.feeds(namespaces, true), namespaceDigest)
		namespaceErr = w.start(w.namespaceMirror.Informers, route{renderInputs, markNamespace})
	}
	return errors.Join(
		namespaceErr,
		w.start(w.vpas.Informers,
			route{predicate.Or(ManagedVPALifecycle(keys.Managed, keys.Profile), otherVPAMetadata), markVPA},
			route{ManagedVPAStructuralLifecycle(keys.Managed), markNeighbours},
			route{handWrittenVPA(keys.Managed), markRender}),
		w.start(parent.Informers, route{predicate.ResourceVersionChangedPredicate{}, markInventory}),
		w.controller.Watch(source.Func(w.backlog.attach)),
	)
}

// synced reports whether the caches are full enough to act on. A live watcher deletes the VPAs of
// missing workloads, so it waits for every kind. The other kind of watcher only skips what it cannot see.
func (w *watcher) synced() bool {
	for _, c := range w.kinds {
		if w.Live && !c.Synced() {
			return false
		}
	}
	return w.vpas.Synced() && (w.namespaceMirror == nil || w.namespaceMirror.Synced())
}

func (w *watcher) pollNamespaces(ctx context.Context, changed map[string]bool) error {
	for _, name := range w.WatchNamespaces {
		text, err := cluster.Find[json.RawMessage](ctx, w.client, namespaces.At("", name))
		if err != nil {
			return err
		}
		if text == nil {
			continue
		}
		now, err := namespaceDigest(*text)
		if err != nil {
			return err
		}
		if before := w.polledNamespaces[name]; before == nil || !before.RendersSame(now) {
			w.polledNamespaces[name] = now
			changed[name] = true
		}
	}
	return nil
}

func (w *watcher) namespaceObject(name string) *mirror.Digest {
	if w.namespaceMirror != nil {
		return w.namespaceMirror.Get("", name)
	}
	return w.polledNamespaces[name]
}

// digestOf returns a VPA's workload, or nil.
func (w *watcher) digestOf(target kube.Key) *mirror.Digest {
	if c := w.kinds[target.GroupKind]; c != nil {
		return c.Get(target.Namespace, target.Name)
	}
	return nil
}

func (w *watcher) workload(v *vpa.VPA) plan.Workload {
	if digest := w.digestOf(v.Target()); digest != nil {
		return plan.WorkloadOf(digest)
	}
	if c := w.kinds[v.Target().GroupKind]; c != nil && !c.Synced() {
		return plan.Workload{Presence: plan.Unknown}
	}
	return plan.Workload{Presence: plan.Absent}
}
