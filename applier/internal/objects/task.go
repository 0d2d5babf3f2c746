package objects

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/immutable"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// A task applies one object.
type task struct {
	*Applier
	at                   cluster.Address
	wanted, live, result *unstructured.Unstructured
}

func (t *task) run(ctx context.Context) (plan.Action, error) {
	if t.wanted.GetName() == "" {
		return plan.Fail, errors.New("it has no name, and only a named object can be applied; " +
			"create it with kubectl instead")
	}
	resource, err := t.Client.ResourceFor(ctx, t.wanted.GroupVersionKind())
	if err == nil && !resource.Namespaced {
		t.wanted.SetNamespace("")
	} else if t.wanted.GetNamespace() == "" {
		t.wanted.SetNamespace(t.Store.Namespace)
	}
	if err != nil {
		return plan.Fail, err
	}
	t.at = resource.At(t.wanted.GetNamespace(), t.wanted.GetName())
	for conflicts := 0; ; conflicts++ {
		if action, err := t.try(ctx); !apierrors.IsConflict(err) || conflicts == execute.MaxConflicts {
			return action, err
		}
	}
}

func (t *task) try(ctx context.Context) (_ plan.Action, err error) {
	if t.live, err = cluster.Find[unstructured.Unstructured](ctx, t.Client, t.at); err != nil {
		return plan.Fail, err
	}
	if t.live == nil {
		return plan.Create, t.apply(ctx, t.Mode)
	}
	// Only the server knows its defaults, so only a dry run can tell that nothing would change.
	switch err := t.apply(ctx, cluster.DryRun); {
	case immutable.NeedsReplacement(err):
		return plan.Recreate, t.recreate(ctx, err)
	case err != nil:
		return plan.Fail, err
	case reflect.DeepEqual(WithoutServerFields(t.live), WithoutServerFields(t.result)):
		return plan.Unchanged, nil
	case t.Mode == cluster.DryRun:
		return plan.Configure, nil
	}
	return plan.Configure, t.apply(ctx, cluster.ForReal)
}

func (t *task) apply(ctx context.Context, mode cluster.Mode) (err error) {
	t.result, err = cluster.Apply[unstructured.Unstructured](ctx, t.Client, t.at, t.wanted, mode)
	return err
}

// WithoutServerFields returns a copy of an object without the fields that the server sets.
func WithoutServerFields(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = o.DeepCopy()
	unstructured.RemoveNestedField(o.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	return o
}

// holdsData lists the kinds whose deletion destroys more than the object.
var holdsData = []schema.GroupKind{
	kube.NamespaceKind,
	kube.DefinitionKind,
	{Kind: "PersistentVolume"},
	{Kind: "PersistentVolumeClaim"},
}

func (t *task) whyNotRecreate() string {
	kind := t.live.GroupVersionKind().GroupKind()
	whenDeleted, _, _ := unstructured.NestedString(t.live.Object,
		"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	isAnnotated := strings.EqualFold(t.wanted.GetAnnotations()[keys.Recreate], keys.RecreateEnabled)
	switch {
	case slices.Contains(holdsData, kind):
		return "a " + kind.Kind + " is never recreated, since its data would go with it"
	case kind.Kind == "StatefulSet" && whenDeleted == "Delete":
		return "it is never recreated while whenDeleted is Delete, since its claims would go with it"
	case t.Recreate == RecreateNone:
		return "--recreate never keeps it from being recreated"
	case t.Recreate == RecreateAnnotated && !isAnnotated:
		return "to have it recreated, annotate it with " + keys.Recreate + ": enabled, or pass --recreate all"
	}
	return ""
}

func (t *task) recreate(ctx context.Context, refusal error) error {
	if err := immutable.ValidateReplacement(ctx, t.Client, t.at, t.wanted); err != nil {
		return err
	}
	if reason := t.whyNotRecreate(); reason != "" {
		return fmt.Errorf("%w; %s", refusal, reason)
	}
	if t.Mode == cluster.DryRun {
		t.result = t.wanted
		return immutable.Remove(ctx, t.Client, t.at, t.live, t.Mode)
	}
	dependents, err := t.dependents(ctx)
	if err != nil {
		return err
	}
	if len(dependents) == 0 {
		return t.replace(ctx)
	}
	// The lock keeps a watcher from giving the VPAs their owner back too early.
	t.locking.Lock()
	defer t.locking.Unlock()
	return t.WhileLocked(ctx, func(ctx context.Context) error {
		for _, dependent := range dependents {
			disowned := *dependent
			disowned.OwnerReferences = slices.DeleteFunc(slices.Clone(dependent.OwnerReferences), t.isLive)
			if err := execute.Patch(ctx, t.Client, dependent, &disowned, cluster.ForReal); err != nil {
				return err
			}
		}
		return t.replace(ctx)
	})
}

func (t *task) replace(ctx context.Context) error {
	// The object does not exist between these two requests,
	// so neither an interrupt nor the loss of the lock may stop the second.
	ctx = context.WithoutCancel(ctx)
	if err := immutable.Remove(ctx, t.Client, t.at, t.live, cluster.ForReal); err != nil {
		return err
	}
	return t.apply(cluster.WithGate(ctx, nil), cluster.ForReal)
}

func (t *task) isLive(owner metav1.OwnerReference) bool { return owner.UID == t.live.GetUID() }

// dependents returns our VPAs that the garbage collector would delete with the object, history and all.
func (t *task) dependents(ctx context.Context) ([]*vpa.VPA, error) {
	if t.at.Namespace == "" {
		return nil, nil
	}
	ours, err := cluster.List[*vpa.VPA](ctx, t.Client, cluster.VPAs.In(t.at.Namespace), keys.PartOf+"="+t.Store.ID)
	if errors.Is(err, cluster.ErrNotServed) {
		return nil, nil
	}
	isUnrelated := func(v *vpa.VPA) bool { return !slices.ContainsFunc(v.OwnerReferences, t.isLive) }
	return slices.DeleteFunc(ours, isUnrelated), err
}
