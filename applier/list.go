package applier

import (
	"context"

	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Inventory describes one inventory.
type Inventory struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Writer is "applied", or "live" if a live watcher keeps it.
	Writer string `json:"writer,omitempty"`
	VPAs   int    `json:"vpas"`
	// LockedBy names the run that is writing it now, if any.
	LockedBy string `json:"lockedBy,omitempty"`
	// Problem says why it cannot be read, if it cannot.
	Problem string `json:"problem,omitempty"`
}

// Inventories lists the inventories in the Applier's namespace, or in all.
func (a *Applier) Inventories(ctx context.Context, allNamespaces bool) ([]Inventory, error) {
	namespace := a.namespace
	if allNamespaces {
		namespace = ""
	}
	stores, err := inventory.Find(ctx, a.client, namespace)
	found := make([]Inventory, len(stores))
	for i, store := range stores {
		found[i] = Inventory{Namespace: store.Namespace, Name: store.Name}
		state, err := store.Read(ctx)
		if err != nil {
			found[i].Problem = err.Error()
			continue
		}
		found[i].Writer = string(state.Writer)
		found[i].VPAs = len(state.Record)
		found[i].LockedBy, _ = store.Holder(state)
	}
	return found, err
}

// Member is a recorded VPA, and how the cluster compares with the record.
type Member struct {
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	TargetKind string `json:"targetKind"`
	TargetName string `json:"targetName"`
	Profile    string `json:"profile"`
	// Mode is the one in the cluster, or the recorded one for a VPA that is missing.
	Mode string `json:"mode"`
	// State is current, paused, drifted, missing, blocked or unwanted.
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
}

// Members lists an inventory's VPAs.
func (a *Applier) Members(ctx context.Context, name string) ([]Member, error) {
	store, err := inventory.NewStore(a.client, a.namespace, name)
	if err != nil {
		return nil, err
	}
	state, err := store.Read(ctx)
	if err != nil {
		return nil, err
	}
	if !state.Exists() {
		return nil, noSuchInventory(store)
	}
	wanted := state.Record.Wanted()
	snapshot, err := a.readSnapshot(ctx, wanted, state.Record)
	if err != nil {
		return nil, err
	}
	planner := plan.Planner{
		InventoryID: store.ID,
		Record:      state.Record,
		Wanted:      wanted,
		Live:        snapshot.live,
		Workload:    snapshot.workload,
	}
	members := []Member{}
	for _, step := range planner.Plan().Steps {
		members = append(members, member(state.Record[step.Key].VPA, step))
	}
	return members, nil
}

func member(recorded *vpa.VPA, step plan.Step) Member {
	m := Member{
		Namespace:  recorded.Namespace,
		Name:       recorded.Name,
		TargetKind: recorded.TargetRef.Kind,
		TargetName: recorded.TargetRef.Name,
		Profile:    recorded.Labels[keys.Profile],
		Mode:       recorded.Mode,
		State:      "current",
		Detail:     step.Detail,
	}
	if step.Live != nil {
		m.Mode = step.Live.Mode
	}
	switch {
	case step.Wanted == nil:
		m.State = "unwanted"
	case step.Action == plan.Fail:
		m.State, m.Detail = "blocked", step.Err.Error()
	case step.Action == plan.Create:
		m.State = "missing"
	case step.Action == plan.Configure:
		m.State = "drifted"
	case step.Live.IsPaused():
		m.State = "paused"
	}
	return m
}
