package watch

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/profiles"
)

const (
	configPoll    = time.Second
	namespacePoll = 5 * time.Second
	// kindPoll is how often a kind whose CRD is absent is looked for again.
	kindPoll = 30 * time.Second
)

// A watcher turns events into a backlog, and works that off one pass at a time.
type watcher struct {
	Options
	client     *cluster.Client
	store      *inventory.Store
	controller controller.Controller
	backlog    backlog
	config     *configFile
	caughtUp   atomic.Bool

	// The rest belongs to Reconcile, which never runs twice at once.
	caches
	state *inventory.State
	// activeConfig is the config whose kinds have caches.
	activeConfig *profiles.Config
	// recorded has the record's wanted VPAs, and rendered the live render, by namespace.
	recorded     map[string][]*vpa.VPA
	rendered     map[string]rendering
	failedWrites failedWrites
	fights       fights
	massPrune    massPrune
	learned      map[vpa.Key]vpa.Defaults
	notices      notices
	// leading ends the informers and pollers.
	leading context.Context
}

func newWatcher(ctx context.Context, client *cluster.Client, options Options) (_ *watcher, err error) {
	w := &watcher{
		Options:      options,
		client:       client,
		backlog:      backlog{work: newWork()},
		rendered:     map[string]rendering{},
		failedWrites: failedWrites{},
		fights:       fights{},
		massPrune:    massPrune{held: map[vpa.Key]bool{}, allowed: map[vpa.Key]bool{}},
		learned:      map[vpa.Key]vpa.Defaults{},
		notices:      notices{},
	}
	w.WatchNamespaces = slices.Compact(slices.Sorted(slices.Values(options.WatchNamespaces)))
	for _, namespace := range w.WatchNamespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return nil, fmt.Errorf("%q cannot name a namespace; correct --watch-namespace", namespace)
		}
	}
	if w.store, err = inventory.NewStore(client, options.Namespace, options.Inventory); err != nil {
		return nil, err
	}
	if w.config, err = openConfig(options.ConfigFile); err != nil {
		return nil, err
	}
	state, err := w.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	// Fail now on a missing CRD or right, which an informer would only retry in the background.
	for _, feed := range w.feeds(cluster.VPAs, true) {
		if err := feed.Probe(ctx); err != nil {
			return nil, err
		}
	}
	return w, w.store.Require(state, w.writer())
}

func (w *watcher) writer() inventory.Writer {
	if w.Live {
		return inventory.Live
	}
	return inventory.Applied
}

func (w *watcher) watches(namespace string) bool {
	return len(w.WatchNamespaces) == 0 || slices.Contains(w.WatchNamespaces, namespace)
}

// lead starts the caches once this process is the leader, and ends them with it.
func (w *watcher) lead(ctx context.Context) error {
	w.leading = ctx
	w.Logger.Info("watching", "inventory", w.Namespace+"/"+w.Inventory, "live", w.Live, "namespaces", w.WatchNamespaces)
	if err := w.startCaches(); err != nil {
		return err
	}
	w.every(kindPoll, w.lookForKinds)
	if w.ConfigFile != "" {
		w.every(configPoll, w.reloadConfig)
	}
	if w.Live && len(w.WatchNamespaces) > 0 {
		w.every(namespacePoll, func() { w.backlog.add(func(b *work) { b.namespaceObjects = true }) })
	}
	<-ctx.Done()
	return nil
}

func (w *watcher) every(interval time.Duration, do func()) {
	go func() {
		for cluster.Sleep(w.leading, interval) == nil {
			do()
		}
	}()
}

func (w *watcher) reloadConfig() {
	switch changed, err := w.config.reload(); {
	case err != nil:
		configValid.Set(0)
		errorsTotal.WithLabelValues("config").Inc()
		w.Logger.Error("the changed config is invalid, so the last good one stays in force",
			"file", w.ConfigFile, "error", err.Error())
	case changed:
		configValid.Set(1)
		w.Logger.Info("loaded the changed config", "file", w.ConfigFile)
		w.backlog.add(func(b *work) { b.config = true })
	}
}
