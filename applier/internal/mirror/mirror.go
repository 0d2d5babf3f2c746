// Package mirror keeps lean copies of a cluster's objects. Each object is
// reduced as it arrives, so that not even the first list is in memory whole.
package mirror

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/cluster"
)

// Reduce turns an object's JSON into what is kept of it.
type Reduce[T client.Object] func(json.RawMessage) (T, error)

// Mirror holds one resource, from some namespaces or from all.
type Mirror[T client.Object] struct {
	Informers []cache.SharedIndexInformer
}

// New returns a mirror with an informer for each feed. They are not yet running.
func New[T client.Object](feeds []cluster.Feed, reduce Reduce[T]) *Mirror[T] {
	m := &Mirror[T]{}
	for _, feed := range feeds {
		var example T
		listWatch := source[T]{feed, reduce}.listWatch()
		informer := cache.NewSharedIndexInformerWithOptions(listWatch, example, cache.SharedIndexInformerOptions{
			Indexers:          cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc},
			ObjectDescription: feed.In.Resource.GroupResource().String(),
		})
		m.Informers = append(m.Informers, informer)
	}
	return m
}

// Synced reports whether every first list has arrived. Until then, an object that is missing may still exist.
func (m *Mirror[T]) Synced() bool {
	for _, informer := range m.Informers {
		if !informer.HasSynced() {
			return false
		}
	}
	return true
}

// Get returns an object, or the zero value.
func (m *Mirror[T]) Get(namespace, name string) (found T) {
	for _, informer := range m.Informers {
		if item, exists, _ := informer.GetIndexer().GetByKey(cache.NewObjectName(namespace, name).String()); exists {
			return item.(T)
		}
	}
	return found
}

// In returns a namespace's objects, in no order.
func (m *Mirror[T]) In(namespace string) (found []T) {
	for _, informer := range m.Informers {
		items, _ := informer.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // fails only for an unknown index
		for _, item := range items {
			found = append(found, item.(T))
		}
	}
	return found
}

// Namespaces returns those that have an object.
func (m *Mirror[T]) Namespaces() (names []string) {
	for _, informer := range m.Informers {
		names = append(names, informer.GetIndexer().ListIndexFuncValues(cache.NamespaceIndex)...)
	}
	return names
}

type source[T client.Object] struct {
	cluster.Feed
	reduce Reduce[T]
}

// IsWatchListSemanticsUnSupported makes informers list page by page, which every server can do.
func (source[T]) IsWatchListSemanticsUnSupported() bool { return true }

func (s source[T]) listWatch() cache.ListerWatcher {
	listWatch := &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}
	return cache.ToListWatcherWithWatchListSemantics(listWatch, s)
}

func (s source[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	items, meta, err := s.Page(ctx, options.Continue)
	if err != nil {
		return nil, err
	}
	list := &internalversion.List{ListMeta: meta, Items: make([]runtime.Object, len(items))}
	for i, item := range items {
		if list.Items[i], err = s.reduce(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s source[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	body, err := s.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(&eventDecoder[T]{body, json.NewDecoder(body), s.reduce}, reporter), nil
}

type eventDecoder[T client.Object] struct {
	body   io.Closer
	stream *json.Decoder
	reduce Reduce[T]
}

func (d *eventDecoder[T]) Close() { _ = d.body.Close() }

func (d *eventDecoder[T]) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := d.stream.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		var status metav1.Status
		return event.Type, &status, json.Unmarshal(event.Object, &status)
	}
	reduced, err := d.reduce(event.Object)
	return event.Type, reduced, err
}
