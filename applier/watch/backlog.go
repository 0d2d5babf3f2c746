package watch

import (
	"context"
	"maps"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// pass is the controller's only request. One pass takes the whole backlog, so
// that a thousand new workloads cost one lock and one record, not a thousand.
var pass = reconcile.Request{NamespacedName: vpa.Key{Name: "backlog"}}

// work is what has changed since the last pass.
type work struct {
	inventory, config, kinds, namespaceObjects bool
	// render has the namespaces in which an input of the render changed, and plan those to compare as a whole.
	render, plan map[string]bool
	vpas         map[vpa.Key]bool
}

func newWork() work {
	return work{render: map[string]bool{}, plan: map[string]bool{}, vpas: map[vpa.Key]bool{}}
}

type backlog struct {
	mutex sync.Mutex
	work  work
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// attach is the source that lets pollers wake the controller, and starts the first pass.
func (b *backlog) attach(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	b.mutex.Lock()
	b.queue = queue
	b.mutex.Unlock()
	b.add(func(w *work) {
		w.inventory = true
		w.config = true
		w.kinds = true
		w.namespaceObjects = true
	})
	return nil
}

// note records work without asking for a pass.
func (b *backlog) note(change func(*work)) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	change(&b.work)
}

// add records work and asks for a pass.
func (b *backlog) add(change func(*work)) {
	b.note(func(w *work) {
		change(w)
		if b.queue != nil {
			b.queue.Add(pass)
		}
	})
}

func (b *backlog) take() work {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	taken := b.work
	b.work = newWork()
	return taken
}

// putBack returns work that a pass could not finish.
func (b *backlog) putBack(left work) {
	b.note(func(w *work) {
		w.inventory = w.inventory || left.inventory
		w.config = w.config || left.config
		w.kinds = w.kinds || left.kinds
		w.namespaceObjects = w.namespaceObjects || left.namespaceObjects
		maps.Copy(w.render, left.render)
		maps.Copy(w.plan, left.plan)
		maps.Copy(w.vpas, left.vpas)
	})
}
