package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A pruneGuard returns what to do instead of pruning, and why, or no reason if it has no objection.
type pruneGuard func(p *Planner, recorded, live *vpa.VPA) (instead Action, reason string)

// pruneGuards are asked in order. A VPA is deleted only if it is recorded and none objects.
var pruneGuards = []pruneGuard{movedAway, unlabelled, alreadyGoing, orphaned, pruneDisabled, pruningOff, spared}

func movedAway(p *Planner, _, live *vpa.VPA) (Action, string) {
	if live.Labels[keys.PartOf] != "" && !p.carriesLabel(live) {
		return Forget, "it now belongs to another inventory"
	}
	return Prune, ""
}

func unlabelled(p *Planner, _, live *vpa.VPA) (Action, string) {
	if !p.carriesLabel(live) || !live.IsManaged() {
		return Forget, "it no longer has our labels, so it is left alone"
	}
	return Prune, ""
}

func alreadyGoing(_ *Planner, _, live *vpa.VPA) (Action, string) {
	if live.DeletionTimestamp != nil {
		return Keep, FinalizerDetail(live.Finalizers)
	}
	return Prune, ""
}

// FinalizerDetail says why a deleted VPA is still there.
func FinalizerDetail(finalizers []string) string {
	return "deleted, but finalizer " + strings.Join(finalizers, ", ") + " holds it"
}

func orphaned(p *Planner, _, _ *vpa.VPA) (Action, string) {
	if p.Removal == Orphan {
		return Release, "kept, and no longer in an inventory"
	}
	return Prune, ""
}

func pruneDisabled(p *Planner, recorded, live *vpa.VPA) (Action, string) {
	switch {
	case !recorded.IsPruneDisabled() && !live.IsPruneDisabled():
		return Prune, ""
	case p.Removal == Dissolve:
		return Release, "kept, as pruning is disabled for it"
	}
	return Keep, "pruning is disabled for it; delete it by hand if it should go"
}

func pruningOff(p *Planner, _, _ *vpa.VPA) (Action, string) {
	if p.Removal == KeepUnwanted {
		return Keep, "no longer wanted, but pruning is off"
	}
	return Prune, ""
}

func spared(p *Planner, recorded, _ *vpa.VPA) (Action, string) {
	if p.Spare != nil {
		return p.Spare(recorded)
	}
	return Prune, ""
}

// decideUnwanted decides on a recorded VPA that is no longer wanted.
func (p *Planner) decideUnwanted(recorded, live *vpa.VPA) Step {
	step := Step{Key: recorded.Key(), Action: Forget, Live: live}
	if live == nil {
		return step
	}
	// An interrupted run may have recorded another target than the one that is live.
	step.Successor = cmp.Or(p.successors[live.Target()], p.successors[recorded.Target()])
	for _, guard := range pruneGuards {
		step.Action, step.Detail = guard(p, recorded, live)
		if step.Detail != "" {
			break
		}
	}
	switch {
	case step.Action == Keep && step.Successor != nil && live.DeletionTimestamp == nil:
		step.Warnings = []string{
			fmt.Sprintf("it stays beside %s, and only the older of two VPAs acts; delete it", step.Successor.Name),
		}
	case step.Action == Prune && step.Successor != nil:
		step.Detail = "renamed to " + step.Successor.Name
		step.Warnings = []string{fmt.Sprintf("a renamed VPA keeps %s; "+
			"vpagen.dev/name: %s on %s keeps its whole history",
			KeepsRecentSamples, live.Name, recorded.Target())}
	case step.Action == Prune && p.WhyUnwanted != nil:
		step.Detail = p.WhyUnwanted(recorded)
	}
	return step
}

// HoldBack turns the prune of each VPA whose successor is not in place into a Keep.
func HoldBack(steps []Step) {
	missing := map[vpa.Key]bool{}
	for _, step := range steps {
		if step.Action == Fail || step.Action == Skip && !step.Undone {
			missing[step.Key] = true
		}
	}
	for i := range steps {
		if step := &steps[i]; step.Action == Prune && step.Successor != nil && missing[step.Successor.Key()] {
			step.Action = Keep
			step.Detail = "kept until " + step.Successor.Name + " is applied"
			step.Warnings = nil
		}
	}
}

// IsMassPrune reports whether so many prunes at once are more likely a mistake than meant.
func IsMassPrune(prunes, members int) bool {
	const alwaysAllowed = 10
	return prunes > alwaysAllowed && 2*prunes > members
}
