package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vpagen/vpagen/applier/internal/immutable"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// MaxConflicts is how often a write is decided again after a conflict.
const MaxConflicts = 8

// createOnly as a resourceVersion makes an apply create an object, but conflict with one that exists.
const createOnly = "1"

// perform carries one step out. Every write names the version that the step
// was decided on, so what changed since is never overwritten or deleted unseen.
func (e *Executor) perform(ctx context.Context, p *plan.Plan, planned plan.Step) plan.Step {
	step := planned
	// A watcher may have restored a VPA that the plan found absent.
	stale := planned.Action == plan.Forget
	for conflicts := 0; ; conflicts++ {
		var err error
		if stale {
			step, err = e.decideAgain(ctx, p, step)
		}
		if err == nil && step.Action.Writes() {
			err = e.write(ctx, &step)
		}
		// A patch of a VPA that has just gone is a conflict too.
		stale = apierrors.IsConflict(err) || (apierrors.IsNotFound(err) && step.Live != nil)
		switch {
		case stale && conflicts < MaxConflicts:
			continue
		case err != nil:
			step.Action, step.Err = plan.Fail, err
		case step.Action.Writes() && e.Mode == cluster.ForReal && e.Changed != nil:
			e.Changed(ctx, step)
		}
		return step
	}
}

func (e *Executor) decideAgain(ctx context.Context, p *plan.Plan, stale plan.Step) (plan.Step, error) {
	live, err := cluster.Find[vpa.VPA](ctx, e.Client, Address(stale.Key))
	if err != nil {
		return stale, err
	}
	step := p.Decide(stale.Key, live)
	// A rename's prune that was not in the plan has skipped HoldBack, so its successor may not exist.
	if step.Action == plan.Prune && stale.Action != plan.Prune && step.Successor != nil {
		step.Action = plan.Keep
		step.Detail = "it reappeared, so the next run decides"
		step.Warnings = nil
	}
	return step, nil
}

// write makes a step's change.
func (e *Executor) write(ctx context.Context, step *plan.Step) error {
	if err := e.permit(ctx, *step); err != nil {
		return err
	}
	switch step.Action {
	case plan.Prune:
		return e.prune(ctx, step)
	case plan.Release:
		released := *step.Live
		released.Labels = maps.Clone(released.Labels)
		delete(released.Labels, keys.PartOf)
		return Patch(ctx, e.Client, step.Live, &released, e.Mode)
	case plan.Create:
		return e.apply(ctx, step, createOnly)
	}
	err := e.update(ctx, step)
	if immutable.NeedsReplacement(err) {
		return e.recreate(ctx, step, err)
	}
	if err != nil {
		return err
	}
	// The answer may have shown that all the drift was the cluster's own defaults.
	if step.IsSettled() {
		step.Action, step.Detail = plan.Unchanged, ""
		return nil
	}
	// The server gives no new version to a write that changes nothing.
	if e.Mode == cluster.DryRun || step.Result.ResourceVersion != step.Live.ResourceVersion {
		return nil
	}
	step.Action, step.Undone = plan.Skip, true
	step.Warnings = []string{
		"a mutating webhook or policy undoes our change (" + step.Detail + "); make it and the profile agree",
	}
	return nil
}

// A receipt is what a step needs of the server's answer to its write. Most of the answer is managedFields.
type receipt struct {
	Metadata struct {
		UID             types.UID `json:"uid"`
		ResourceVersion string    `json:"resourceVersion"`
	} `json:"metadata"`
	Spec json.RawMessage `json:"spec"`
}

func noteStored(step *plan.Step, stored *receipt) {
	result := *step.Result
	result.UID, result.ResourceVersion = stored.Metadata.UID, stored.Metadata.ResourceVersion
	step.Result = &result
	step.Defaults = vpa.DefaultsIn(step.Send.Spec, stored.Spec)
}

func (e *Executor) apply(ctx context.Context, step *plan.Step, resourceVersion string) error {
	body := *step.Send
	body.ResourceVersion = resourceVersion
	if resourceVersion != createOnly {
		body.UID = step.Live.UID
	}
	applied, err := cluster.Apply[receipt](ctx, e.Client, Address(step.Key), body, e.Mode)
	if err == nil {
		noteStored(step, applied)
	}
	return err
}

// update applies, and first patches away what a forced apply would leave: the fields that others added.
func (e *Executor) update(ctx context.Context, step *plan.Step) error {
	if !step.NeedsPatch {
		return e.apply(ctx, step, step.Live.ResourceVersion)
	}
	patched, err := mergePatch(ctx, e.Client, step.Live, step.Result, e.Mode)
	if err != nil || e.Mode == cluster.DryRun {
		return err
	}
	noteStored(step, patched)
	// The patch has made the whole change. The apply only claims the fields, and can yield to a newer write.
	if err := e.apply(ctx, step, patched.Metadata.ResourceVersion); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// Patch turns a live VPA into another in one write, provided that it has not changed since it was read.
func Patch(ctx context.Context, client *cluster.Client, live, result *vpa.VPA, mode cluster.Mode) error {
	_, err := mergePatch(ctx, client, live, result, mode)
	return err
}

func mergePatch(
	ctx context.Context,
	client *cluster.Client,
	live, result *vpa.VPA,
	mode cluster.Mode,
) (*receipt, error) {
	// Without its version on one side, the patch carries that version as its precondition.
	unversioned := *live
	unversioned.ResourceVersion = ""
	before, errBefore := json.Marshal(unversioned)
	after, errAfter := json.Marshal(result)
	patch, errPatch := jsonpatch.CreateMergePatch(before, after)
	if err := cmp.Or(errBefore, errAfter, errPatch); err != nil {
		return nil, err
	}
	return cluster.Merge[receipt](ctx, client, Address(live.Key()), json.RawMessage(patch), mode)
}

func (e *Executor) prune(ctx context.Context, step *plan.Step) error {
	finalizers, err := e.Client.Delete(ctx, Address(step.Key), step.Live, e.Mode)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	step.HeldByFinalizer = len(finalizers) > 0
	if step.HeldByFinalizer {
		step.Detail = strings.TrimPrefix(step.Detail+"; "+plan.FinalizerDetail(finalizers), "; ")
	}
	return nil
}

func (e *Executor) recreate(ctx context.Context, step *plan.Step, refusal error) error {
	// Validate exactly what will be sent: a policy may accept the live VPA only for a label that others added.
	if err := immutable.ValidateReplacement(ctx, e.Client, Address(step.Key), step.Send); err != nil {
		return err
	}
	switch {
	case !e.MayRecreate:
		return fmt.Errorf("%w; only recreating it would help, which vpactl apply --recreate vpas does", refusal)
	case step.Live.IsPruneDisabled() || step.Send.IsPruneDisabled():
		return fmt.Errorf("%w; only recreating it would help, but pruning is disabled for it, "+
			"so delete it by hand", refusal)
	case step.Action == plan.Adopt:
		return fmt.Errorf("%w; adopt it as it is first, since only a VPA that is ours is recreated", refusal)
	}
	if err := immutable.Remove(ctx, e.Client, Address(step.Key), step.Live, e.Mode); err != nil {
		return err
	}
	step.Action = plan.Recreate
	if e.Mode == cluster.DryRun {
		return nil
	}
	if err := e.apply(ctx, step, createOnly); err != nil {
		return err
	}
	return e.restoreForeignMetadata(ctx, step)
}

// restoreForeignMetadata puts back what others had added to the VPA that was replaced.
func (e *Executor) restoreForeignMetadata(ctx context.Context, step *plan.Step) error {
	whole, ours := step.Result, step.Send
	if len(whole.Labels) == len(ours.Labels) &&
		len(whole.Annotations) == len(ours.Annotations) &&
		len(whole.OwnerReferences) == len(ours.OwnerReferences) {
		return nil
	}
	patch := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		UID: whole.UID, Labels: whole.Labels, Annotations: whole.Annotations, OwnerReferences: whole.OwnerReferences,
	}}
	at := Address(step.Key)
	_, err := cluster.Merge[metav1.PartialObjectMetadata](ctx, e.Client, at, patch, cluster.AsOtherManager)
	return err
}

// Address returns where the VPA of a key is on the server.
func Address(key vpa.Key) cluster.Address { return cluster.VPAs.At(key.Namespace, key.Name) }
