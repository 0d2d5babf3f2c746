package applier

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/plan"
)

// maxCreateEvents is the most creates that a plan may have for each to get its own event.
// An event is a large part of the cost of a create, so larger plans get one summary instead.
const maxCreateEvents = 20

// recordChange puts an event on a VPA that was changed. It is called concurrently.
func (r *run) recordChange(ctx context.Context, step plan.Step) {
	if step.Action == plan.Create && r.summarizesCreates() {
		return
	}
	action := string(actions[step.Action])
	r.sendEvent(ctx, execute.Event{
		About:   execute.Reference(cmp.Or(step.Result, step.Live)),
		Reason:  strings.ToUpper(action[:1]) + action[1:],
		Message: strings.TrimSuffix(action+" by "+r.executor.Store.String()+": "+step.Detail, ": "),
	})
}

func (r *run) summarizesCreates() bool { return r.plannedCreates > maxCreateEvents }

// recordCreateSummary puts one event on the inventory for the creates that got none of their own.
// It does so after an interrupt too, but not after losing the lock: such a run writes nothing more.
func (r *run) recordCreateSummary(ctx context.Context, outcome execute.Outcome) {
	if !r.summarizesCreates() || outcome.Inventory == nil {
		return
	}
	ctx, cancel := execute.WithGrace(ctx)
	defer cancel()
	created := plan.Count(outcome.Steps, plan.Create)
	r.sendEvent(ctx, execute.Event{
		About:   *outcome.Inventory,
		Reason:  "VPAsCreated",
		Message: fmt.Sprintf("created %d of %d planned VPAs", created, r.plannedCreates),
	})
}

// sendEvent keeps the first error for a warning. An event that cannot be written does not fail the run.
func (r *run) sendEvent(ctx context.Context, event execute.Event) {
	if err := event.Send(ctx, r.client); err != nil {
		r.eventErr.CompareAndSwap(nil, &err)
	}
}
