// Package plan decides what to do with each VPA. It is pure: diff, apply and watch all follow its one plan.
package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Action is what a step does.
type Action int

// The actions.
const (
	Unchanged Action = iota
	Create
	Configure
	Adopt
	// Recreate is never planned. Execution turns to it when an update is refused.
	Recreate
	// Skip leaves a wanted VPA alone, as its workload is gone or its update is Undone.
	Skip
	Fail
	Prune
	// Keep leaves an unwanted VPA in the cluster and in the record.
	Keep
	// Release takes the inventory's label off a VPA that stays.
	Release
	// Forget drops an entry whose VPA is gone, or is no longer ours.
	Forget
)

// Writes reports whether an action changes a VPA.
func (a Action) Writes() bool {
	return a == Create || a == Configure || a == Adopt || a == Recreate || a == Prune || a == Release
}

// Step is the decision on one VPA.
type Step struct {
	Key    vpa.Key
	Action Action
	// Wanted is the VPA as rendered, and nil for one that is only in the record.
	Wanted *vpa.VPA
	// Live is the VPA in the cluster, if there is one.
	Live *vpa.VPA
	// Send is Wanted as it is applied: with the inventory's label, its owner, and any pause.
	Send *vpa.VPA
	// Result is Live as it should be afterwards, with what others put on it.
	Result *vpa.VPA
	// Defaults is what the cluster is known to add to the spec. A write brings it up to date.
	Defaults vpa.Defaults
	// NeedsPatch is true if Live has something to remove that applying Send would leave in place.
	NeedsPatch bool
	// HeldByFinalizer is true for a pruned VPA that still exists.
	HeldByFinalizer bool
	// Undone is true for an update that admission turned back into Live.
	Undone bool
	// Successor is the wanted VPA that takes over an unwanted one's workload.
	Successor *vpa.VPA

	Detail   string
	Warnings []string
	Err      error
}

// Subject returns the VPA that a step is about, or nil if it is neither wanted nor live.
func (s Step) Subject() *vpa.VPA {
	if s.Wanted != nil {
		return s.Wanted
	}
	return s.Live
}

// Count returns how many of the steps have an action.
func Count(steps []Step, action Action) (n int) {
	for i := range steps {
		if steps[i].Action == action {
			n++
		}
	}
	return n
}

// Presence is what is known of a workload in the cluster.
type Presence int

// A workload that may not be listed is Unknown, never Absent.
const (
	Unknown Presence = iota
	Absent
	Present
	Terminating
)

// Workload is a VPA's target in the cluster.
type Workload struct {
	Presence Presence
	UID      types.UID
	// Controller is its owner, if it has one and that was read.
	Controller *finding.Ref
}

// WorkloadOf describes a workload that exists.
func WorkloadOf(o metav1.Object) Workload {
	w := Workload{Presence: Present, UID: o.GetUID()}
	if o.GetDeletionTimestamp() != nil {
		w.Presence = Terminating
	}
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
		w.Controller = &finding.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
	}
	return w
}

// Removal says what happens to the recorded VPAs that are no longer wanted.
type Removal int

// The ways of removal.
const (
	// PruneUnwanted deletes them, where the guards allow.
	PruneUnwanted Removal = iota
	// KeepUnwanted leaves them recorded, for a later run to prune.
	KeepUnwanted
	// Dissolve is PruneUnwanted, but releases those that must stay.
	Dissolve
	// Orphan releases them all.
	Orphan
)

// Planner holds all that a plan depends on.
type Planner struct {
	InventoryID string
	Record      vpa.Record
	Wanted      []*vpa.VPA
	// Live has at least every VPA in the namespaces of Wanted and Record.
	Live     []*vpa.VPA
	Workload func(*vpa.VPA) Workload
	// Learned has defaults that the record may lack, as a watcher does not always write it.
	Learned map[vpa.Key]vpa.Defaults
	// WhyUnwanted gives the reason for a prune. It may be nil.
	WhyUnwanted func(*vpa.VPA) string
	// Covers limits the plan to some of the record, and leaves the rest as it is. It may be nil.
	Covers func(vpa.Key) bool

	// Spare is the last prune guard. To stop a prune, it returns Keep or Release and a reason. It may be nil.
	Spare func(recorded *vpa.VPA) (instead Action, reason string)
	// Postpone may give a reason to leave a write for later. It may be nil.
	Postpone func(Step) error

	// Adopt takes over a VPA that is in no inventory, and Handover one that is in another.
	Adopt, Handover bool
	Removal         Removal
	// NeedsWorkload skips a VPA unless its workload is present.
	NeedsWorkload bool

	wanted     map[vpa.Key]*vpa.VPA
	successors map[kube.Key]*vpa.VPA
	// others has the live VPAs that are not wanted, by the target that VPA resolves.
	others map[kube.Key][]*vpa.VPA
}

// Plan is a step for each VPA that is wanted or recorded.
type Plan struct {
	*Planner
	Steps []Step
	// Strays has the VPAs that carry the inventory's label but are neither wanted nor recorded.
	Strays []*vpa.VPA
}

// Plan makes the plan. Its steps are in the order of their keys.
func (p *Planner) Plan() *Plan {
	p.wanted = make(map[vpa.Key]*vpa.VPA, len(p.Wanted))
	p.successors = make(map[kube.Key]*vpa.VPA, len(p.Wanted))
	for _, wanted := range p.Wanted {
		p.wanted[wanted.Key()] = wanted
		p.successors[wanted.Target()] = wanted
	}
	plan := &Plan{Planner: p, Steps: make([]Step, 0, len(p.Wanted))}
	live := make(map[vpa.Key]*vpa.VPA, len(p.Live))
	p.others = map[kube.Key][]*vpa.VPA{}
	for _, v := range p.Live {
		live[v.Key()] = v
		if p.wanted[v.Key()] != nil || v.DeletionTimestamp != nil {
			continue
		}
		p.others[v.ResolvedTarget()] = append(p.others[v.ResolvedTarget()], v)
		if p.carriesLabel(v) && !p.isRecorded(v) {
			plan.Strays = append(plan.Strays, v)
		}
	}
	for _, wanted := range p.Wanted {
		if p.covers(wanted.Key()) {
			plan.Steps = append(plan.Steps, p.Decide(wanted.Key(), live[wanted.Key()]))
		}
	}
	for key := range p.Record {
		if p.wanted[key] == nil && p.covers(key) {
			plan.Steps = append(plan.Steps, p.Decide(key, live[key]))
		}
	}
	slices.SortFunc(plan.Steps, func(a, b Step) int { return vpa.CompareKeys(a.Key, b.Key) })
	HoldBack(plan.Steps)
	return plan
}

// Decide returns the step for one VPA. Execution calls it again when that VPA has changed since the plan.
func (p *Planner) Decide(key vpa.Key, live *vpa.VPA) (step Step) {
	if wanted := p.wanted[key]; wanted != nil {
		step = p.converge(wanted, live)
	} else {
		step = p.decideUnwanted(p.Record[key].VPA, live)
	}
	if p.Postpone != nil && step.Action.Writes() {
		if reason := p.Postpone(step); reason != nil {
			return step.block("%w", reason)
		}
	}
	return step
}

func (p *Planner) covers(key vpa.Key) bool { return p.Covers == nil || p.Covers(key) }

func (p *Planner) carriesLabel(live *vpa.VPA) bool { return live.Labels[keys.PartOf] == p.InventoryID }

func (p *Planner) isRecorded(live *vpa.VPA) bool { return p.Record[live.Key()].VPA != nil }

// Writes reports whether any step changes a VPA.
func (p *Plan) Writes() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Action.Writes() })
}
