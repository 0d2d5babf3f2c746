package applier

import (
	"context"
	"fmt"

	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/plan"
)

// Delete prunes all of an inventory's VPAs that Apply could, then removes the
// inventory. If a delete fails, the inventory stays. Of the options it reads
// Inventory, DryRun, Timeout, Progress and Waiting.
func (a *Applier) Delete(ctx context.Context, options Options) (Result, error) {
	return a.dissolve(ctx, options, plan.Dissolve)
}

// Orphan is Delete, but keeps the VPAs, without the inventory's label.
func (a *Applier) Orphan(ctx context.Context, options Options) (Result, error) {
	return a.dissolve(ctx, options, plan.Orphan)
}

func (a *Applier) dissolve(ctx context.Context, options Options, removal plan.Removal) (Result, error) {
	ctx, warnings := collectServerWarnings(ctx)
	r, err := a.newRun(options)
	if err != nil {
		return Result{}, err
	}
	outcome, err := r.executor.Run(ctx, func(ctx context.Context, state *inventory.State) (*plan.Plan, error) {
		if !state.Exists() {
			return nil, noSuchInventory(r.executor.Store)
		}
		snapshot, err := a.readSnapshot(ctx, nil, state.Record)
		if err != nil {
			return nil, err
		}
		planner := plan.Planner{
			InventoryID: r.executor.Store.ID,
			Record:      state.Record,
			Live:        snapshot.live,
			Removal:     removal,
		}
		return planner.Plan(), nil
	})
	r.report(outcome)
	warnings.addTo(&r.result)
	return r.result, r.result.finalError(err)
}

func noSuchInventory(store *inventory.Store) error {
	return fmt.Errorf("%s does not exist; vpactl list -A shows those that do", store)
}
