// Package execute carries a plan out, in an order that is safe to interrupt at any point.
package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/parallel"
)

// grace is how long requests that are under way may take to end after an interrupt.
const grace = 10 * time.Second

// Executor writes one inventory's VPAs. Each func field may be nil.
type Executor struct {
	Client *cluster.Client
	Store  *inventory.Store
	Writer inventory.Writer
	Mode   cluster.Mode
	// MayRecreate allows a VPA to be replaced when an update is refused as immutable.
	MayRecreate bool
	// LockTimeout bounds the wait for another run's lock. Zero means no bound.
	LockTimeout time.Duration

	// Read, if set, is used instead of Store.Read.
	Read func(context.Context) (*inventory.State, error)
	// Permit is asked before each step that writes. Its error fails the step.
	Permit func(context.Context, plan.Step) error
	// Changed is called after each real change, concurrently.
	Changed func(context.Context, plan.Step)
	// Progress is called after each step that had to write, one call at a time.
	Progress func(done, total int)
	// Waiting is called with the holder of the lock when a wait for it begins.
	Waiting func(holder string)
}

// PlanFunc makes the plan for a state of the inventory.
type PlanFunc func(context.Context, *inventory.State) (*plan.Plan, error)

// Outcome is a plan, and how each of its steps ended.
type Outcome struct {
	Plan  *plan.Plan
	Steps []plan.Step
	// Inventory refers to the inventory's ConfigMap. It is nil unless its lock was held to the last step.
	Inventory *corev1.ObjectReference
}

// Run plans and, unless there is nothing to do: locks, records its intent,
// applies, prunes, records what remains, and unlocks.
func (e *Executor) Run(ctx context.Context, makePlan PlanFunc) (Outcome, error) {
	var p *plan.Plan
	lock, err := e.acquire(ctx, func(state *inventory.State) (needed bool, err error) {
		if p, err = makePlan(ctx, state); err != nil {
			return false, err
		}
		// A lock left behind means that a run was killed, and may have left shards to sweep.
		return e.Mode == cluster.ForReal && (!p.IsIdle() || state.WasLeftLocked() || dissolves(p)), nil
	})
	switch {
	case err != nil:
		return Outcome{}, err
	case lock == nil && e.Mode == cluster.DryRun:
		return Outcome{Plan: p, Steps: e.Steps(ctx, ctx, p)}, context.Cause(ctx)
	case lock == nil:
		return Outcome{Plan: p, Steps: p.Steps}, nil
	}
	work, stop := cancelAfterGrace(ctx, lock.Held())
	defer stop()
	if err := lock.Write(work, p.IntentRecord()); err != nil {
		return Outcome{}, errors.Join(err, runWithGrace(ctx, lock.Release))
	}
	outcome := Outcome{Plan: p, Steps: e.fenced(work, lock).Steps(ctx, work, p)}
	if lock.CheckFresh() == nil {
		outcome.Inventory = new(lock.Reference())
	}
	stopErr := cmp.Or(context.Cause(ctx), context.Cause(lock.Held()))
	finishErr := runWithGrace(ctx, func(ctx context.Context) error { return finish(ctx, lock, outcome) })
	return outcome, cmp.Or(stopErr, finishErr)
}

// fenced returns an executor that confirms the lock before its first prune. A run that
// has taken the lock over may want that VPA as it is, and then no precondition would fail.
func (e *Executor) fenced(ctx context.Context, lock *inventory.Lock) *Executor {
	fenced := *e
	confirm := sync.OnceValue(func() error { return lock.Confirm(ctx) })
	fenced.Permit = func(ctx context.Context, step plan.Step) error {
		if step.Action == plan.Prune {
			if err := confirm(); err != nil {
				return err
			}
		}
		return e.permit(ctx, step)
	}
	return &fenced
}

func (e *Executor) permit(ctx context.Context, step plan.Step) error {
	if e.Permit == nil {
		return nil
	}
	return e.Permit(ctx, step)
}

func dissolves(p *plan.Plan) bool { return p.Removal == plan.Dissolve || p.Removal == plan.Orphan }

func finish(ctx context.Context, lock *inventory.Lock, outcome Outcome) error {
	failed := slices.ContainsFunc(outcome.Steps, func(s plan.Step) bool { return s.Action == plan.Fail })
	if dissolves(outcome.Plan) && !failed {
		return lock.Remove(ctx)
	}
	return errors.Join(lock.Write(ctx, outcome.Plan.FinalRecord(outcome.Steps)), lock.Release(ctx))
}

// cancelAfterGrace returns a child of parent that is also cancelled a grace period after ctx ends.
func cancelAfterGrace(ctx, parent context.Context) (context.Context, context.CancelFunc) {
	work, cancel := context.WithCancel(parent)
	unregister := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return work, func() {
		unregister()
		cancel()
	}
}

// WithGrace returns a context that ends a grace period after ctx does, for writes that an interrupt must not skip.
func WithGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	return cancelAfterGrace(ctx, context.WithoutCancel(ctx))
}

// runWithGrace runs writes that an interrupt must not skip.
func runWithGrace(ctx context.Context, write func(context.Context) error) error {
	ctx, stop := WithGrace(ctx)
	defer stop()
	return write(ctx)
}

// WhileLocked runs do under the inventory's lock.
func (e *Executor) WhileLocked(ctx context.Context, do func(context.Context) error) error {
	lock, err := e.acquire(ctx, func(*inventory.State) (bool, error) { return true, nil })
	if err != nil {
		return err
	}
	work, stop := cancelAfterGrace(ctx, lock.Held())
	defer stop()
	return errors.Join(do(work), runWithGrace(ctx, lock.Release))
}

// acquire waits for the lock, and takes it on the same state that needs was last called with.
// It returns nil if no lock is needed.
func (e *Executor) acquire(ctx context.Context, needs func(*inventory.State) (bool, error)) (*inventory.Lock, error) {
	began := time.Now()
	var announced string
	read := e.Read
	if read == nil {
		read = e.Store.Read
	}
	for {
		state, err := read(ctx)
		if err != nil {
			return nil, err
		}
		if holder, _ := e.Store.Holder(state); holder != "" && e.Mode == cluster.ForReal {
			if e.LockTimeout > 0 && time.Since(began) > e.LockTimeout {
				return nil, fmt.Errorf("%s is still locked by %s; let that run end, or raise --timeout",
					e.Store, holder)
			}
			if holder != announced && e.Waiting != nil {
				e.Waiting(holder)
			}
			announced = holder
			if err := cluster.Sleep(ctx, 250*time.Millisecond); err != nil {
				return nil, err
			}
			continue
		}
		if needed, err := needs(state); err != nil || !needed || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		var lock *inventory.Lock
		// An interrupt must not cut this request off, or the lock might be taken and never released.
		err = runWithGrace(ctx, func(ctx context.Context) (err error) {
			lock, err = e.Store.Lock(ctx, state, e.Writer)
			return err
		})
		if !errors.Is(err, inventory.ErrChanged) {
			return lock, err
		}
	}
}

// Steps applies in parallel, then prunes, and returns how each step ended.
// No step starts once ctx has ended; requests are made with work.
func (e *Executor) Steps(ctx, work context.Context, p *plan.Plan) []plan.Step {
	steps := slices.Clone(p.Steps)
	var applies, removals []*plan.Step
	for i := range steps {
		switch step := &steps[i]; {
		case step.Wanted != nil && step.Action.Writes():
			applies = append(applies, step)
		case step.Action.Writes(), step.Action == plan.Forget && step.Live == nil:
			removals = append(removals, step)
		}
	}
	finished := e.Counter(len(applies) + len(removals))
	perform := func(batch []*plan.Step) {
		parallel.Each(len(batch), cluster.Workers, func(i int) {
			if ctx.Err() != nil {
				batch[i].Action, batch[i].Err = plan.Fail, ErrNotStarted
			} else if batch[i].Action != plan.Keep {
				*batch[i] = e.perform(work, p, *batch[i])
			}
			finished()
		})
	}
	perform(applies)
	plan.HoldBack(steps)
	perform(removals)
	return steps
}

// Counter returns a func that tells Progress of one more finished task. It is safe for concurrent use.
func (e *Executor) Counter(total int) (finished func()) {
	var (
		mutex sync.Mutex
		done  int
	)
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		if e.Progress != nil {
			e.Progress(done, total)
		}
	}
}

// ErrNotStarted fails the steps that an interrupt kept from starting.
var ErrNotStarted = errors.New("not started, as the run was interrupted")
