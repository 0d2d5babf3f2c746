package watch

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/mirror"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
)

// errOutdated fails a step that rests on a cache which is behind. The event that is on its way starts another pass.
var errOutdated = errors.New("the cluster has changed since the plan")

// confirmInventory asks the server, just before a write, whether the record still stands and the lock is still free.
// Watch events cannot tell: the event for a VPA that apply has changed may arrive before the one for its lock.
func (w *watcher) confirmInventory(ctx context.Context) error {
	current, err := w.store.IsCurrent(ctx, w.state)
	if err == nil && !current {
		return errOutdated
	}
	return err
}

// confirmWorkload reads a workload afresh before its VPA is restored, reclaimed or
// deleted: the garbage collector, or a person opting out, may be ahead of the cache.
func (w *watcher) confirmWorkload(ctx context.Context, step plan.Step) error {
	isNew := step.Action == plan.Create && w.state.Record[step.Key].VPA == nil
	isEdit := step.Action == plan.Configure && step.Live.IsManaged() &&
		reflect.DeepEqual(step.Live.OwnerReferences, step.Result.OwnerReferences)
	target := step.Subject().Target()
	kind := w.kinds[target.GroupKind]
	if isNew || isEdit || kind == nil {
		return nil
	}
	text, err := cluster.Find[json.RawMessage](ctx, w.client, kind.resource.At(target.Namespace, target.Name))
	if err != nil {
		return err
	}
	var fresh *mirror.Digest
	if text != nil {
		if fresh, err = kind.reduce(*text); err != nil {
			return err
		}
	}
	if step.Send != nil && !canOwn(fresh, step.Send) {
		return errOutdated
	}
	// Compare with what the render saw, not with the cache, which may also have changed since the plan.
	if w.Live && !rendersAs(fresh, w.rendered[target.Namespace].inputs[target]) {
		return errOutdated
	}
	return nil
}

// canOwn reports whether a workload exists, is not terminating, and is the owner that the VPA names, if any.
func canOwn(workload *mirror.Digest, send *vpa.VPA) bool {
	owner := metav1.GetControllerOfNoCopy(send)
	return workload != nil && workload.DeletionTimestamp == nil && (owner == nil || owner.UID == workload.UID)
}

func rendersAs(fresh, rendered *mirror.Digest) bool {
	if rendered == nil {
		return !isInput(fresh)
	}
	return fresh != nil && fresh.RendersSame(rendered)
}
