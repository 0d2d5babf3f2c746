package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A BlockedError says why the plan leaves a wanted VPA unapplied.
type BlockedError struct{ error }

func (e BlockedError) Unwrap() error { return e.error }

// block returns the step as failed, with a BlockedError.
func (s Step) block(format string, args ...any) Step {
	s.Action, s.Err = Fail, BlockedError{fmt.Errorf(format, args...)}
	return s
}

// converge decides on a VPA that is wanted.
func (p *Planner) converge(wanted, live *vpa.VPA) Step {
	step := Step{Key: wanted.Key(), Wanted: wanted, Live: live}
	workload := p.Workload(wanted)
	step.Defaults = p.Record[step.Key].Defaults.With(p.Learned[step.Key])
	if p.NeedsWorkload && workload.Presence != Present {
		step.Action = Skip
		if workload.Presence != Unknown {
			step.Detail = wanted.Target().String() + " does not exist, or is being deleted"
		}
		return step
	}
	foreign := live != nil && !p.isOurs(live)
	switch {
	case foreign && !p.Handover && live.Labels[keys.PartOf] != "":
		return step.block("it belongs to another inventory; " +
			"hand it over with vpactl apply --adopt, or set vpagen.dev/name")
	case foreign && !p.Adopt:
		return step.block("it exists and is not this inventory's; take it over with --adopt, or set vpagen.dev/name")
	case live != nil && live.DeletionTimestamp != nil:
		return step.block("it is being deleted, and finalizer %s holds it; run again once it is gone",
			strings.Join(live.Finalizers, ", "))
	}
	paused, warnings, rival := p.neighbours(wanted, live)
	if rival != nil {
		return step.block("VPA %s also targets %s, and only the older of two acts; "+
			"delete it, or keep it with vpagen.dev/name: %s and --adopt", rival.Name, wanted.Target(), rival.Name)
	}
	step.Warnings = slices.Concat(warnings, historyLosses(wanted, live, workload))
	step.Send = p.toSend(wanted, live, workload, paused)
	var changes []string
	if live != nil {
		changes = step.compare(foreign)
	}
	switch {
	case live == nil:
		step.Action, step.Result = Create, step.Send
	case foreign:
		step.Action = Adopt
	case len(changes) > 0:
		step.Action = Configure
	}
	if paused {
		changes = slices.Insert(changes, 0, describePause(live))
	}
	step.Detail = summarize(changes)
	return step
}

func describePause(live *vpa.VPA) string {
	if live != nil && !live.IsPaused() {
		return "a pause is asked for"
	}
	return "paused, so held at Off"
}

// neighbours looks at the other VPAs on a wanted one's workload. A rival is one that is not ours and not Off.
func (p *Planner) neighbours(wanted, live *vpa.VPA) (paused bool, warnings []string, rival *vpa.VPA) {
	paused = live != nil && live.WantsPause()
	for _, other := range p.others[wanted.ResolvedTarget()] {
		switch {
		case p.isRecorded(other) && p.isOurs(other):
			// A rename must not end a pause.
			paused = paused || live == nil && other.WantsPause()
		case other.Mode == vpa.ModeOff:
			warnings = append(warnings, fmt.Sprintf(
				"VPA %s, in mode Off, also targets %s; delete it if it is left over",
				other.Name, wanted.Target()))
		case other.Target() != wanted.Target():
			warnings = append(warnings, fmt.Sprintf(
				"VPA %s also targets %s, as VPA reads it, and only the older of two acts; delete it",
				other.Name, wanted.Target()))
		case rival == nil || other.Name < rival.Name:
			// Pick by name: a cache has no order, and the watcher reports a message again whenever it changes.
			rival = other
		}
	}
	slices.Sort(warnings)
	return paused, warnings, rival
}

// isOurs reports whether a wanted VPA may be written without --adopt. Deleting takes more: see pruneGuards.
func (p *Planner) isOurs(live *vpa.VPA) bool {
	if owner := live.Labels[keys.PartOf]; strings.HasPrefix(owner, "applyset-") {
		return owner == p.InventoryID
	}
	// Without the label, a recorded name is not enough: someone may have written their own VPA under it.
	return p.isRecorded(live) && (live.Managers.IncludeUs || live.IsManaged())
}

func (p *Planner) toSend(wanted, live *vpa.VPA, workload Workload, paused bool) *vpa.VPA {
	send := *wanted
	send.Labels = make(map[string]string, len(wanted.Labels)+1)
	maps.Copy(send.Labels, wanted.Labels)
	send.Labels[keys.PartOf] = p.InventoryID
	if paused {
		send.Annotations = map[string]string{}
		maps.Copy(send.Annotations, wanted.Annotations)
		send.Pause()
		if live != nil {
			send.Annotations[keys.Paused] = live.Annotations[keys.Paused]
		}
	}
	if owner := ownerFor(wanted, live, workload); owner != nil {
		send.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	return &send
}

func ownerFor(wanted, live *vpa.VPA, workload Workload) *metav1.OwnerReference {
	protectedByHand := live != nil && live.IsPruneDisabled() &&
		!slices.Contains(live.Managers.OurAnnotations, keys.Prune)
	switch {
	case wanted.IsPruneDisabled(), protectedByHand:
		return nil
	case workload.Presence == Present:
		ref := wanted.TargetRef
		return &metav1.OwnerReference{
			APIVersion: ref.APIVersion,
			Kind:       ref.Kind,
			Name:       ref.Name,
			UID:        workload.UID,
			Controller: new(true),
		}
	case workload.Presence != Absent && live != nil:
		// The workload is unknown or terminating, so keep the live owner if it names the target.
		if owner := metav1.GetControllerOf(live); owner != nil && namesTarget(owner, wanted) {
			owner.BlockOwnerDeletion = nil
			return owner
		}
	}
	return nil
}

// namesTarget reports whether an owner has the kind and name of a VPA's workload.
func namesTarget(owner *metav1.OwnerReference, v *vpa.VPA) bool {
	return owner.Kind == v.TargetRef.Kind && owner.Name == v.TargetRef.Name
}

// summarize starts with the mode, which says most.
func summarize(changes []string) string {
	const maxShown = 3
	isMode := func(change string) bool { return strings.HasPrefix(change, "updateMode ") }
	if i := slices.IndexFunc(changes, isMode); i > 0 {
		changes = slices.Concat(changes[i:i+1], changes[:i], changes[i+1:])
	}
	if len(changes) > maxShown+1 {
		changes = append(changes[:maxShown], fmt.Sprintf("%d more", len(changes)-maxShown))
	}
	return strings.Join(changes, ", ")
}
