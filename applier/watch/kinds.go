package watch

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/vpagen/vpagen/applier/internal/mirror"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
)

// A kindCache holds the workloads or scalers of one kind.
type kindCache struct {
	*mirror.Mirror[*mirror.Digest]
	resource cluster.Resource
	reduce   mirror.Reduce[*mirror.Digest]
	// running ends when the kind is no longer needed, or no longer served in this version.
	running context.Context
	stop    context.CancelFunc
}

// neededKinds lists the kinds that a pass reads. Some may not be served.
func (w *watcher) neededKinds() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	if !w.Live {
		for key, entry := range w.state.Record {
			if w.watches(key.Namespace) {
				kinds[entry.VPA.Target().GroupKind] = true
			}
		}
		return kinds
	}
	kinds[kube.HPAKind], kinds[kube.ScaledObjectKind] = true, true
	for kind := range checkedKinds {
		kinds[kind] = true
	}
	for _, kind := range kube.BuiltinKinds {
		kinds[kind.GroupKind()] = true
	}
	for kind := range w.activeConfig.Kinds {
		kinds[kind] = true
	}
	for _, target := range w.activeConfig.Targets {
		kinds[schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind()] = true
	}
	return kinds
}

// followKinds leaves a cache for each kind that is needed and served, and for no other.
func (w *watcher) followKinds(ctx context.Context, todo *work) error {
	needed := w.neededKinds()
	for kind, c := range w.kinds {
		if !needed[kind] || c.running.Err() != nil {
			for _, namespace := range c.Namespaces() {
				todo.render[namespace] = true
			}
			c.stop()
			delete(w.kinds, kind)
		}
	}
	for kind := range needed {
		if w.kinds[kind] != nil {
			continue
		}
		if err := w.startKind(ctx, kind); err == nil {
			w.markRecorded(todo.plan)
		} else if !errors.Is(err, cluster.ErrNotServed) {
			return err
		}
	}
	return nil
}

func (w *watcher) startKind(ctx context.Context, kind schema.GroupKind) error {
	resource, err := w.resourceOf(ctx, kind)
	if err != nil {
		return err
	}
	c := &kindCache{resource: resource, reduce: mirror.Digests(kind.WithVersion(resource.Version))}
	c.Mirror = mirror.New(w.feeds(resource, !w.Live), c.reduce)
	c.running, c.stop = context.WithCancel(w.leading)
	w.kinds[kind] = c
	onError := func(ctx context.Context, reflector *cache.Reflector, err error) {
		if !errors.Is(err, cluster.ErrNotServed) {
			w.watchFailed(ctx, reflector, err)
			return
		}
		c.stop()
		// Discovery lags behind a changed CRD, and must not be asked in a tight loop.
		time.AfterFunc(time.Second, w.lookForKinds)
	}
	for _, informer := range c.Informers {
		err = errors.Join(err, informer.SetWatchErrorHandlerWithContext(onError))
	}
	filter := predicate.Or(ProfileAnnotationLifecycle(w.activeConfig.ProfileAnnotation), renderInputs)
	return errors.Join(err, w.run(c.running, c.Informers, route{filter, markRender}))
}

func (w *watcher) lookForKinds() { w.backlog.add(func(b *work) { b.kinds = true }) }

func (w *watcher) resourceOf(ctx context.Context, kind schema.GroupKind) (cluster.Resource, error) {
	if builtin, ok := kube.BuiltinKind(kind); ok && !kube.IsCustom(kind) {
		return w.client.ResourceFor(ctx, builtin.GroupVersionKind)
	}
	if resource, found := checkedKinds[kind]; found {
		return resource, w.probeChecked(ctx, kind)
	}
	if kind.Group == "" {
		return cluster.Resource{}, cluster.ErrNotServed
	}
	return w.client.Served(ctx, kind)
}
