// Package objects applies everything in an input that is not a managed VPA. It records nothing and prunes nothing.
package objects

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
)

// Policy says which objects may be recreated.
type Policy int

// The policies.
const (
	RecreateAnnotated Policy = iota
	RecreateAll
	RecreateNone
)

// Applier applies objects with the client and in the mode of an executor.
type Applier struct {
	*execute.Executor
	Recreate Policy

	// pending has what a dry run has only pretended to create: namespaces by name, and kinds.
	pending sync.Map
	// locking lets one task at a time take the inventory's lock, which excludes only other processes.
	locking sync.Mutex
}

// Change is what happened to one object.
type Change struct {
	Object *unstructured.Unstructured
	Action plan.Action
	Err    error
	// Before and After are YAML, without any secret value. Both are empty for an unchanged object.
	Before, After string
}

// Key returns that of the object, in the namespace that it went to.
func (c Change) Key() kube.Key {
	return kube.Key{
		GroupKind: c.Object.GroupVersionKind().GroupKind(),
		Namespace: c.Object.GetNamespace(),
		Name:      c.Object.GetName(),
	}
}

// stage orders objects so that each finds what it needs, and no new webhook blocks the rest.
func stage(o *unstructured.Unstructured) int {
	kind := o.GroupVersionKind().GroupKind()
	_, isWorkload := kube.BuiltinKind(kind)
	switch {
	case kind == kube.NamespaceKind, kind == kube.DefinitionKind:
		return 0
	case kind.Group == "rbac.authorization.k8s.io" && (kind.Kind == "Role" || kind.Kind == "ClusterRole"):
		return 1
	case kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		return 4
	case isWorkload:
		return 3
	}
	return 2
}

// Apply applies the objects stage by stage. Those with no namespace go into the inventory's.
func (a *Applier) Apply(ctx context.Context, objects []*unstructured.Unstructured) []Change {
	byStage := func(x, y *unstructured.Unstructured) int { return cmp.Compare(stage(x), stage(y)) }
	objects = slices.SortedStableFunc(slices.Values(objects), byStage)
	changes := make([]Change, len(objects))
	finished := a.Counter(len(objects))
	for start, end := 0, 0; start < len(objects); start = end {
		for end < len(objects) && stage(objects[end]) == stage(objects[start]) {
			end++
		}
		parallel.Each(end-start, cluster.Workers, func(i int) {
			defer finished()
			changes[start+i] = a.applyOne(ctx, objects[start+i])
		})
	}
	return changes
}

// IsPending reports whether a dry run's error is only that it did not really create a namespace or a CRD.
func (a *Applier) IsPending(err error, kind schema.GroupKind, namespace string) bool {
	_, pendingKind := a.pending.Load(kind)
	_, pendingNamespace := a.pending.Load(namespace)
	return pendingKind && errors.Is(err, cluster.ErrNotServed) || pendingNamespace && apierrors.IsNotFound(err)
}

func (a *Applier) applyOne(ctx context.Context, o *unstructured.Unstructured) Change {
	if ctx.Err() != nil {
		return Change{Object: o, Action: plan.Fail, Err: execute.ErrNotStarted}
	}
	t := &task{Applier: a, wanted: o}
	action, err := t.run(ctx)
	if a.IsPending(err, o.GroupVersionKind().GroupKind(), o.GetNamespace()) {
		action, err = plan.Create, nil
		t.result = o
	}
	if err == nil && action.Writes() {
		err = a.awaitPrerequisite(ctx, o, action)
	}
	change := Change{Object: o, Action: action}
	if err != nil {
		change.Action, change.Err = plan.Fail, withoutSecrets(err, o, t.live)
	} else if action.Writes() {
		change.Before, change.After = views(t.live, t.result)
	}
	return change
}
