package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// massPrune is the live watcher's guard against a truncated config, which is often a valid one.
// A rename counts, since it deletes a VPA too, and with it most of its history.
type massPrune struct {
	// held has the VPAs that are kept although nothing wants them, and allowed those whose prune a person approved.
	held, allowed map[vpa.Key]bool
	// reported is how many were held when that was last logged.
	reported int
	// resumed is true once a pass has taken over what an earlier watcher held.
	resumed bool
}

// holdMassPrune updates the guard from a plan that was made without it, and reports whether any prune is held.
// A pass sees only some namespaces, so a VPA stays held until it is wanted again, explained or allowed.
func (w *watcher) holdMassPrune(p *plan.Plan, state *inventory.State) bool {
	g := &w.massPrune
	unexplained := map[vpa.Key]bool{}
	for _, step := range p.Steps {
		if step.Action == plan.Prune && !w.explainsPrune(state.Record[step.Key].VPA, step.Successor) {
			unexplained[step.Key] = true
		}
	}
	isOver := func(key vpa.Key, _ bool) bool {
		return state.Record[key].VPA == nil || p.Covers(key) && !unexplained[key]
	}
	maps.DeleteFunc(g.held, isOver)
	maps.DeleteFunc(g.allowed, isOver)
	maps.DeleteFunc(unexplained, func(key vpa.Key, _ bool) bool { return g.allowed[key] })
	wasHeld := !g.resumed && state.PrunesHeld() > 0
	if !w.AllowMassPrune && (wasHeld || plan.IsMassPrune(len(unexplained), len(state.Record))) {
		maps.Copy(g.held, unexplained)
	}
	// An approval counts only if its number matches the hold that the inventory shows.
	if state.PrunesAllowed() == len(g.held) && state.PrunesHeld() == len(g.held) {
		maps.Copy(g.allowed, g.held)
		clear(g.held)
	}
	return len(g.held) > 0
}

// explainsPrune reports whether the workload itself shows why its VPA goes, whatever the config says.
func (w *watcher) explainsPrune(recorded, successor *vpa.VPA) bool {
	if !w.optedOut(recorded) {
		return true
	}
	d := w.digestOf(recorded.Target())
	if d == nil || d.Facts == nil {
		return d != nil
	}
	_, profile := d.Facts.OptIn(recorded.OptInKey())
	if successor != nil {
		// A name template may use the profile.
		changesProfile := profile == successor.Labels[keys.Profile] && profile != recorded.Labels[keys.Profile]
		return changesProfile || d.Facts.Annotations[keys.Name] == successor.Name
	}
	return recorded.IsDeclinedBy(profile)
}

// noteMassPrune records what is held, and says so whenever that changes.
func (w *watcher) noteMassPrune(ctx context.Context) error {
	held := len(w.massPrune.held)
	prunesHeld.Set(float64(held))
	w.massPrune.resumed = true
	err := w.store.NotePrunesHeld(ctx, w.state, held)
	if errors.Is(err, inventory.ErrChanged) {
		return nil // that change brings another pass
	}
	if held != w.massPrune.reported {
		w.massPrune.reported = held
		w.reportMassPrune(ctx, held)
	}
	return err
}

func (w *watcher) reportMassPrune(ctx context.Context, held int) {
	if held == 0 {
		w.Logger.Info("no mass prune is held any more")
		return
	}
	message := fmt.Sprintf("a mass prune is held: %d of the inventory's %d VPAs would be deleted or renamed, "+
		"which their workloads do not ask for, so check that the config is whole; "+
		"to go ahead, run kubectl -n %s annotate --overwrite configmap %s %s=%[1]d",
		held, len(w.state.Record), w.Namespace, w.Inventory, keys.AllowMassPrune)
	w.Logger.Error(message, "reason", "MassPruneHeld")
	about := w.store.Reference(w.state)
	w.send(ctx, execute.Event{About: about, Reason: "MassPruneHeld", Message: message, Warning: true})
}
