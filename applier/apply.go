package applier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/objects"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
)

// Apply makes the inventory's VPAs those of the source. The result says what
// was done even when there is an error. After an error, running it again is always safe.
//
// Each change gets a Kubernetes event on its VPA. If the run plans to create more than 20 VPAs,
// those get one VPAsCreated event on the inventory's ConfigMap instead.
func (a *Applier) Apply(ctx context.Context, source Source, options Options) (Result, error) {
	return a.withRun(ctx, source, options, func(ctx context.Context, r *applyRun) error {
		if err := r.applyOthers(ctx); err != nil {
			return err
		}
		outcome, err := r.executor.Run(ctx, r.plan)
		r.recordCreateSummary(ctx, outcome)
		r.excusePending(outcome.Steps)
		r.report(ctx, outcome)
		var ready map[vpa.Key]*vpav1.VerticalPodAutoscaler
		if err == nil && !options.DryRun {
			ready, err = r.wait(ctx, outcome.Steps)
		}
		if options.Restart {
			r.restart(ctx, outcome.Steps, ready)
		}
		return err
	})
}

// Diff returns the changes that Apply would make, with their text. It only
// reads, except that Options.All needs dry runs of the other objects.
func (a *Applier) Diff(ctx context.Context, source Source, options Options) (Result, error) {
	options.DryRun = true
	return a.withRun(ctx, source, options, func(ctx context.Context, r *applyRun) error {
		r.withText = true
		if err := r.applyOthers(ctx); err != nil {
			return err
		}
		p, err := r.planNow(ctx)
		if err == nil {
			r.report(ctx, execute.Outcome{Plan: p, Steps: p.Steps})
		}
		return err
	})
}

func (a *Applier) withRun(
	ctx context.Context,
	source Source,
	options Options,
	do func(context.Context, *applyRun) error,
) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, warnings := collectServerWarnings(ctx)
	r, err := a.newApplyRun(ctx, source, options)
	if err != nil {
		return Result{}, err
	}
	err = do(ctx, r)
	warnings.addTo(&r.result)
	return r.result, r.result.finalError(err)
}

// An applyRun is one call of Apply or Diff.
type applyRun struct {
	*run
	ahead    *lookahead
	input    *indexedInput
	others   *objects.Applier
	snapshot *snapshot
	// crdMayFollow is true while the input may itself install VPA's CRD, so that its absence is no error yet.
	crdMayFollow bool
	// historyWarnings explains, by workload, how a change to it makes its VPA lose history.
	historyWarnings map[kube.Key]string
	// created has the other objects that the run has created or recreated.
	created map[kube.Key]bool
	// began is when the run started to apply them, by the server's clock.
	began time.Time
}

var recreatePolicies = map[Recreate]objects.Policy{
	"":            objects.RecreateAnnotated,
	RecreateVPAs:  objects.RecreateAnnotated,
	RecreateAll:   objects.RecreateAll,
	RecreateNever: objects.RecreateNone,
}

func (a *Applier) newApplyRun(ctx context.Context, source Source, options Options) (*applyRun, error) {
	policy, known := recreatePolicies[options.Recreate]
	if !known {
		return nil, fmt.Errorf("unknown Recreate %q; use vpas, all or never", options.Recreate)
	}
	base, err := a.newRun(options)
	if err != nil {
		return nil, err
	}
	ahead := a.newLookahead(ctx, base.executor.Store)
	base.executor.Read = ahead.readState
	in, err := source.load(ctx, a.namespace, options.All, ahead.start)
	if err != nil {
		return nil, err
	}
	for _, warning := range in.warnings {
		base.result.warn("%s: %s", warning.Position, warning.Text())
	}
	r := &applyRun{
		run:             base,
		ahead:           ahead,
		input:           indexInput(in),
		others:          &objects.Applier{Executor: base.executor, Recreate: policy},
		historyWarnings: map[kube.Key]string{},
		created:         map[kube.Key]bool{},
	}
	if err := r.input.validateInput(options); err != nil {
		return nil, err
	}
	r.noteNewSelectors(ctx)
	return r, nil
}

// applyOthers applies what is not a managed VPA, once a first plan has passed the guards.
func (r *applyRun) applyOthers(ctx context.Context) error {
	if len(r.input.others) == 0 {
		return nil
	}
	r.crdMayFollow = true
	if _, err := r.planNow(ctx); err != nil {
		return err
	}
	r.began = r.client.Now()
	changes := r.others.Apply(ctx, r.input.others)
	r.result.addObjects(changes, r.withText)
	for _, change := range changes {
		r.created[change.Key()] = change.Action == plan.Create || change.Action == plan.Recreate
	}
	r.noteRecreated(changes)
	r.crdMayFollow = r.others.IsPending(cluster.ErrNotServed, kube.VPAKind, "")
	return context.Cause(ctx)
}

func (r *applyRun) planNow(ctx context.Context) (*plan.Plan, error) {
	state, err := r.ahead.readState(ctx)
	if err != nil {
		return nil, err
	}
	return r.plan(ctx, state)
}

func (r *applyRun) plan(ctx context.Context, state *inventory.State) (_ *plan.Plan, err error) {
	store := r.executor.Store
	if err := store.Require(state, inventory.Applied); err != nil {
		return nil, err
	}
	r.snapshot = r.ahead.snapshotFor(state, r.input.wanted)
	if r.snapshot == nil {
		r.snapshot, err = r.readSnapshot(ctx, slices.Concat(r.input.wanted, state.Record.All()), state.Record)
	}
	awaitsCRD := r.crdMayFollow && errors.Is(err, cluster.ErrNotServed)
	if err != nil && !awaitsCRD {
		return nil, err
	}
	planner := plan.Planner{
		InventoryID: store.ID,
		Record:      state.Record,
		Wanted:      r.input.wanted,
		Live:        r.snapshot.live,
		Workload:    r.snapshot.workload,
		WhyUnwanted: r.input.whyUnwanted,
		Spare:       r.input.spare,
		Adopt:       r.options.Adopt,
		Handover:    r.options.Adopt,
	}
	if r.options.NoPrune {
		planner.Removal = plan.KeepUnwanted
	}
	p := planner.Plan()
	r.plannedCreates = plan.Count(p.Steps, plan.Create)
	return p, r.input.validatePlan(p, r.options)
}

// excusePending counts a VPA as created if its dry run failed only because its namespace or
// its CRD, which a real run would have created, does not exist yet.
func (r *applyRun) excusePending(steps []plan.Step) {
	for i, step := range steps {
		if step.Wanted != nil && r.others.IsPending(step.Err, kube.VPAKind, step.Key.Namespace) {
			steps[i].Action, steps[i].Err = plan.Create, nil
		}
	}
}

func (r *applyRun) report(ctx context.Context, outcome execute.Outcome) {
	r.run.report(outcome)
	if outcome.Plan != nil {
		r.result.Warnings = append(r.result.Warnings, r.snapshot.warnings()...)
		r.warnOfMissingWorkloads(outcome.Steps)
		r.warnOfOwners(ctx, outcome.Steps)
		r.warnOfHistory(outcome.Plan, outcome.Steps)
	}
}
