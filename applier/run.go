package applier

import (
	"sync/atomic"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/internal/cluster"
)

// A run is one call that may write an inventory.
type run struct {
	*Applier
	options  Options
	executor *execute.Executor
	result   Result
	withText bool
	// plannedCreates counts the creates in the latest plan, which is the one that is executed.
	plannedCreates int
	// eventErr is the first event that could not be written.
	eventErr atomic.Pointer[error]
}

func (a *Applier) newRun(options Options) (*run, error) {
	store, err := inventory.NewStore(a.client, a.namespace, options.Inventory)
	if err != nil {
		return nil, err
	}
	r := &run{Applier: a, options: options, result: Result{Changes: []Change{}, Warnings: []string{}}}
	r.executor = &execute.Executor{
		Client:      a.client,
		Store:       store,
		Writer:      inventory.Applied,
		MayRecreate: options.Recreate != RecreateNever,
		LockTimeout: options.Timeout,
		Progress:    options.Progress,
		Changed:     r.recordChange,
		Waiting:     func(holder string) { r.waiting("the lock on " + store.String() + ", held by " + holder) },
	}
	if options.DryRun {
		r.executor.Mode = cluster.DryRun
	}
	return r, nil
}

func (r *run) waiting(what string) {
	if r.options.Waiting != nil {
		r.options.Waiting(what)
	}
}

func (r *run) report(outcome execute.Outcome) {
	r.result.addSteps(outcome, r.withText)
	if err := r.eventErr.Load(); err != nil {
		r.result.warn("some events were not written: %v", *err)
	}
}
