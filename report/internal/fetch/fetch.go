// Package fetch lists from a cluster the objects that package live links.
package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/parallel"
)

// KEDA scales through HPAs of its own, so these show its ScaledObjects too.
var hpas = namespaced(kube.HPAKind.WithVersion("v2"), "horizontalpodautoscalers")

// optionalKinds add evidence. Read does without those that it may not list.
var optionalKinds = map[schema.GroupKind]cluster.Resource{
	kube.CheckpointKind: cluster.Checkpoints,
	kube.BudgetKind:     namespaced(kube.BudgetKind.WithVersion("v1"), "poddisruptionbudgets"),
	kube.NamespaceKind:  {GroupVersionResource: corev1.SchemeGroupVersion.WithResource("namespaces")},
	kube.NodeKind:       {GroupVersionResource: corev1.SchemeGroupVersion.WithResource("nodes")},
	kube.PodKind:        namespaced(kube.PodKind.WithVersion("v1"), "pods"),
	kube.LimitRangeKind: namespaced(kube.LimitRangeKind.WithVersion("v1"), "limitranges"),
	kube.QuotaKind:      namespaced(kube.QuotaKind.WithVersion("v1"), "resourcequotas"),
}

func namespaced(kind schema.GroupVersionKind, resource string) cluster.Resource {
	return cluster.Resource{GroupVersionResource: kind.GroupVersion().WithResource(resource), Namespaced: true}
}

// A lister fills a reading from a cluster.
type lister struct {
	*live.Reading
	client *cluster.Client
	// listErrors has an entry for each kind that was listed, with an error for each namespace where that failed.
	// The namespace "" stands for all.
	listErrors map[schema.GroupKind]map[string]error
}

// Read lists the VPAs, the HPAs, the kinds that the VPAs target or that run pods, and the optional kinds.
// It gets no single object.
func Read(ctx context.Context, client *cluster.Client, scope live.Scope) (*live.Reading, error) {
	l := &lister{live.NewReading(scope), client, map[schema.GroupKind]map[string]error{}}
	l.Unread = func(kind schema.GroupKind, namespace string) string {
		if err := cmp.Or(l.listErrors[kind][namespace], l.listErrors[kind][""]); err != nil {
			return err.Error()
		}
		return ""
	}
	err := l.list(ctx, cluster.VPAs, kube.VPAKind)
	if err != nil && (!scope.Workloads || !errors.Is(err, cluster.ErrNotServed)) {
		return nil, err
	}
	if err := l.firstError(kube.VPAKind); err != nil {
		return nil, err
	}
	if err := cmp.Or(l.listBuiltinKinds(ctx), l.listWorkloads(ctx)); err != nil {
		return nil, err
	}
	if err := l.list(ctx, hpas, kube.HPAKind); err != nil {
		return nil, err
	}
	l.ScalersUnread = l.firstError(kube.HPAKind)
	for kind, resource := range optionalKinds {
		err := l.list(ctx, resource, kind)
		if err != nil && !errors.Is(err, cluster.ErrNotServed) && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	owned, err := l.listPodOwners(ctx)
	if err != nil {
		return nil, err
	}
	l.At = time.Now()
	l.Definitions = client.OwnerDefinitions(ctx, slices.Concat(l.Objects, owned))
	return l.Reading, nil
}

// listBuiltinKinds lists those that people write, if the scope has all workloads.
func (l *lister) listBuiltinKinds(ctx context.Context) error {
	for _, kind := range kube.BuiltinKinds {
		if !l.Scope.Workloads || kind.Kind == "ReplicaSet" {
			continue
		}
		ref := finding.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: "any"}
		if err := l.listKindOf(ctx, ref); err != nil {
			return err
		}
		// Without a VPA that names it, a workload that may not be listed would be left out in silence.
		if err := l.firstError(kind.GroupKind()); err != nil && kind.Group == kube.DeploymentKind.Group {
			return err
		}
	}
	return nil
}

// listWorkloads lists the kinds that the VPAs target, and then the kinds that those objects refer to:
// a Rollout may borrow the template of a kind that no VPA targets, and a target may have an owner of one.
func (l *lister) listWorkloads(ctx context.Context) error {
	for i := 0; i < len(l.Objects); i++ { //nolint:intrange // Each list appends to the objects.
		var err error
		switch o := l.Objects[i]; {
		case o.VPA != nil && (l.Scope.Unmanaged || o.IsManagedVPA()):
			err = l.listKindOf(ctx, kube.Resolve(o.VPA.Target))
			if err == nil && kube.WhyMisread(o.VPA.Target) != "" {
				err = l.listKindOf(ctx, o.VPA.Target)
			}
		case o.Pods != nil && o.Pods.WorkloadRef != nil:
			err = l.listKindOf(ctx, *o.Pods.WorkloadRef)
		case o.Pods != nil && o.Controller != nil && !kube.IsCustom(kube.GroupKindOf(*o.Controller)):
			err = l.listKindOf(ctx, *o.Controller)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listPodOwners lists the built-in kinds that run pods, to find what is above them. It returns a stand-in for the
// pods of each kind, so that discovery is asked about the custom ones.
func (l *lister) listPodOwners(ctx context.Context) (owned []*kube.Object, _ error) {
	for _, owner := range l.PodOwners() {
		owned = append(owned, &kube.Object{Controller: &owner, Pods: &kube.Pods{}})
		if _, isBuiltin := kube.BuiltinKind(kube.GroupKindOf(owner)); isBuiltin || l.Scope.Workloads {
			if err := l.listKindOf(ctx, owner); err != nil {
				return nil, err
			}
		}
	}
	return owned, l.listWorkloads(ctx)
}

// firstError returns the error of the first namespace, by name, where a kind could not be listed, or nil.
func (l *lister) firstError(kind schema.GroupKind) error {
	byNamespace := l.listErrors[kind]
	if len(byNamespace) == 0 {
		return nil
	}
	return byNamespace[slices.Min(slices.Collect(maps.Keys(byNamespace)))]
}

func (l *lister) listKindOf(ctx context.Context, ref finding.Ref) error {
	kind := kube.KeyOf("", ref).GroupKind
	if _, listed := l.listErrors[kind]; listed || ref.Name == "" {
		return nil
	}
	version, err := schema.ParseGroupVersion(ref.APIVersion)
	if builtin, ok := kube.BuiltinKind(kind); ok {
		version = builtin.GroupVersion()
	} else if err != nil || !kube.IsCustom(kind) {
		notWorkload := errors.New(kind.String() + " is no kind of workload; correct targetRef")
		l.listErrors[kind] = map[string]error{"": notWorkload}
		return nil //nolint:nilerr // It is that VPA's problem, and the others are still reported.
	}
	resource, err := l.client.ResourceFor(ctx, version.WithKind(kind.Kind))
	if err == nil {
		err = l.list(ctx, resource, kind)
	}
	if err == nil && l.Scope.Namesakes && len(l.Scope.Namespaces) > 0 {
		everywhere := &lister{live.NewReading(live.Scope{}), l.client, map[schema.GroupKind]map[string]error{}}
		err = everywhere.list(ctx, resource, kind)
		l.Elsewhere = append(l.Elsewhere, everywhere.Objects...)
	}
	// One operator's missing or failing API must not hide the rest of the cluster.
	if errors.Is(err, cluster.ErrNotServed) || apierrors.IsForbidden(err) || apierrors.IsServiceUnavailable(err) {
		l.listErrors[kind] = map[string]error{"": err}
		return nil
	}
	return err
}

func (l *lister) list(ctx context.Context, resource cluster.Resource, kind schema.GroupKind) error {
	namespaces := l.Scope.Namespaces
	if len(namespaces) == 0 || !resource.Namespaced {
		namespaces = []string{""}
	}
	items, forbidden, err := cluster.ListIn[json.RawMessage](ctx, l.client, resource, namespaces)
	if err != nil {
		return err
	}
	l.listErrors[kind] = map[string]error{}
	for namespace, err := range forbidden {
		// The client's own advice names the applier's roles, which do not cover a report.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			err = cluster.Reword(err, status.Error()+"; grant that right, or name another namespace with -n")
		}
		l.listErrors[kind][namespace] = err
	}
	objects := make([]*kube.Object, len(items))
	errs := make([]error, len(items))
	parallel.Compute(len(items), func(i int) {
		objects[i], errs[i] = l.parse(items[i], resource.GroupVersion().WithKind(kind.Kind))
		items[i] = nil
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for _, o := range objects {
		l.Add(o)
	}
	return nil
}

func (l *lister) parse(text []byte, kind schema.GroupVersionKind) (*kube.Object, error) {
	o, root, err := kube.ReadJSON(text, kind)
	if err == nil {
		_ = l.Inspect(o, root) // the recommender would not load a malformed checkpoint either
	}
	return o, err
}
