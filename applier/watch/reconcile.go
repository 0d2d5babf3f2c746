package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

const syncPoll = 20 * time.Millisecond

// Reconcile makes one pass over the backlog.
func (w *watcher) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	todo := w.backlog.take()
	wait, err := w.refresh(ctx, &todo)
	if err == nil && wait == 0 {
		timer := prometheus.NewTimer(reconcileSeconds)
		err = w.converge(ctx, todo)
		timer.ObserveDuration()
	}
	if err != nil || wait > 0 {
		w.backlog.putBack(todo)
	} else {
		wait = w.nextRetry()
		w.caughtUp.Store(true)
	}
	if err != nil && ctx.Err() == nil {
		errorsTotal.WithLabelValues("pass").Inc()
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: wait}, nil
}

// refresh brings the watcher's own state up to date, and widens the work by
// what that affects. It returns how long to wait if nothing may be written yet.
func (w *watcher) refresh(ctx context.Context, todo *work) (wait time.Duration, err error) {
	if w.state == nil && !todo.inventory || w.activeConfig == nil && !todo.config {
		return syncPoll, nil // an event came before the caches were all set up
	}
	if config := w.config.current.Load(); todo.config && config != w.activeConfig {
		w.activeConfig = config
		todo.kinds = true
	}
	if todo.inventory {
		if err := w.readInventory(ctx, todo); err != nil {
			return 0, err
		}
	}
	if todo.kinds {
		if err := w.followKinds(ctx, todo); err != nil {
			return 0, err
		}
		todo.kinds = false
	}
	if todo.namespaceObjects && w.Live {
		if err := w.pollNamespaces(ctx, todo.render); err != nil {
			return 0, err
		}
		todo.namespaceObjects = false
	}
	if !w.synced() {
		return syncPoll, nil
	}
	if todo.config && w.Live {
		w.markAll(todo.render)
	}
	// Releasing the lock causes an event, and so a pass. This wait only matters if the holder has died.
	_, wait = w.store.Holder(w.state)
	return wait, nil
}

func (w *watcher) readInventory(ctx context.Context, todo *work) error {
	state, err := w.store.Read(ctx)
	if err == nil {
		err = w.store.Require(state, w.writer())
	}
	if err != nil {
		return err
	}
	if !state.Exists() && !w.Live && (w.state == nil || w.state.Exists()) {
		w.Logger.Warn("the inventory does not exist, so there is nothing to hold until vpactl apply writes it",
			"inventory", w.Namespace+"/"+w.Inventory)
	}
	w.state = state
	w.recorded = map[string][]*vpa.VPA{}
	managedVPAs.Reset()
	for _, v := range state.Record.Wanted() {
		if w.watches(v.Namespace) {
			w.recorded[v.Namespace] = append(w.recorded[v.Namespace], v)
			managedVPAs.WithLabelValues(v.Labels[keys.Profile]).Inc()
		}
	}
	todo.inventory = false
	todo.kinds = todo.kinds || !w.Live
	w.markRecorded(todo.plan)
	for namespace := range w.rendered {
		todo.plan[namespace] = true
	}
	return nil
}

func (w *watcher) markRecorded(set map[string]bool) {
	for key := range w.state.Record {
		set[key.Namespace] = true
	}
}

// converge plans what the work touches, and carries the plan out.
func (w *watcher) converge(ctx context.Context, todo work) error {
	scope := w.scopeOf(todo)
	if len(scope.namespaces) == 0 && !w.state.WasLeftLocked() {
		return nil
	}
	for _, namespace := range scope.namespaces {
		// A namespace that was never rendered would look as if nothing in it were wanted.
		if _, known := w.rendered[namespace]; w.Live && (todo.render[namespace] || !known) {
			w.render(ctx, namespace)
		} else if !w.Live && scope.whole[namespace] {
			w.compareAnnotations(ctx, namespace)
		}
	}
	p := w.plan(w.state, scope)
	executor := &execute.Executor{Client: w.client, Store: w.store, Writer: w.writer(), MayRecreate: w.Live}
	executor.Changed = func(ctx context.Context, step plan.Step) { w.announce(ctx, step, w.state.Record[step.Key].VPA) }
	var outcome execute.Outcome
	if w.Live && (p.ChangesRecord() || w.state.WasLeftLocked()) {
		executor.Permit = w.confirmWorkload
		var err error
		outcome, err = executor.Run(ctx, func(_ context.Context, state *inventory.State) (*plan.Plan, error) {
			return w.plan(state, scope), w.store.Require(state, inventory.Live)
		})
		w.backlog.add(func(b *work) { b.inventory = true })
		if err != nil {
			return err
		}
	} else {
		executor.Permit = func(ctx context.Context, step plan.Step) error {
			return errors.Join(w.confirmWorkload(ctx, step), w.confirmInventory(ctx))
		}
		outcome = execute.Outcome{Plan: p, Steps: executor.Steps(ctx, ctx, p)}
	}
	w.review(ctx, outcome, scope)
	w.awaitCache(ctx, outcome.Steps)
	if !w.Live {
		return nil
	}
	return w.noteMassPrune(ctx)
}

// A scope is the VPAs that a pass decides on.
type scope struct {
	namespaces []string
	whole      map[string]bool
	vpas       map[vpa.Key]bool
	began      time.Time
}

func (s scope) covers(key vpa.Key) bool { return s.whole[key.Namespace] || s.vpas[key] }

func (w *watcher) scopeOf(todo work) scope {
	s := scope{whole: maps.Clone(todo.plan), vpas: todo.vpas, began: time.Now()}
	maps.Copy(s.whole, todo.render)
	for key, due := range w.retries() {
		if !s.began.Before(due) {
			s.whole[key.Namespace] = true
		}
	}
	touched := maps.Clone(s.whole)
	for key := range s.vpas {
		// Only a plain repair can be decided alone. A prune depends on how its successor fares.
		if entry := w.state.Record[key]; entry.VPA == nil || entry.Prune {
			s.whole[key.Namespace] = true
		}
		touched[key.Namespace] = true
	}
	maps.DeleteFunc(s.whole, func(namespace string, _ bool) bool { return !w.watches(namespace) })
	s.namespaces = slices.DeleteFunc(slices.Sorted(maps.Keys(touched)), func(namespace string) bool {
		return !w.watches(namespace)
	})
	return s
}

func (w *watcher) plan(state *inventory.State, s scope) *plan.Plan {
	planner := plan.Planner{
		InventoryID:   w.store.ID,
		Record:        state.Record,
		Workload:      w.workload,
		NeedsWorkload: true,
		Covers:        s.covers,
		Adopt:         w.Live && w.Adopt,
		WhyUnwanted:   w.whyUnwanted,
		Spare:         w.spare,
		Learned:       w.learned,
		Postpone: func(step plan.Step) error {
			return cmp.Or(w.failedWrites.postpone(step), w.fights.postpone(step, state.Record))
		},
	}
	for _, namespace := range s.namespaces {
		planner.Wanted = append(planner.Wanted, w.wantedIn(namespace)...)
		planner.Live = append(planner.Live, w.vpas.In(namespace)...)
	}
	if !w.Live {
		// What is marked for pruning is the applier's: it is neither restored nor deleted here.
		planner.Covers = func(key vpa.Key) bool { return s.covers(key) && !state.Record[key].Prune }
	}
	p := planner.Plan()
	if !w.Live || !w.holdMassPrune(p, state) {
		return p
	}
	postponed := map[*vpa.VPA]bool{}
	for _, step := range p.Steps {
		postponed[step.Successor] = postponed[step.Successor] || w.massPrune.held[step.Key]
	}
	// Only the older of two VPAs acts, so a held one gets no successor yet.
	planner.Wanted = slices.DeleteFunc(planner.Wanted, func(v *vpa.VPA) bool { return postponed[v] })
	planner.Spare = func(recorded *vpa.VPA) (plan.Action, string) {
		if w.massPrune.held[recorded.Key()] {
			return plan.Keep, "kept, as one of a mass prune"
		}
		return w.spare(recorded)
	}
	return planner.Plan()
}

// awaitCache lets the cache see this pass's writes, so that the next pass does not make them again.
func (w *watcher) awaitCache(ctx context.Context, steps []plan.Step) {
	deadline := time.Now().Add(2 * time.Second)
	version := func(v *vpa.VPA) string {
		if v == nil {
			return ""
		}
		return v.ResourceVersion
	}
	for _, step := range steps {
		for step.Action.Writes() && version(w.vpas.Get(step.Key.Namespace, step.Key.Name)) == version(step.Live) {
			if time.Now().After(deadline) || cluster.Sleep(ctx, time.Millisecond) != nil {
				return
			}
		}
	}
}
