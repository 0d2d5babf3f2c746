// Package survey reads from a cluster what package live links.
package survey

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
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/report/internal/live"
)

// KEDA scales through HPAs of its own, so these show its ScaledObjects too.
var hpas = cluster.Resource{GroupVersionResource: kube.HPAKind.WithVersion("v2").GroupVersion().WithResource("horizontalpodautoscalers"), Namespaced: true}

// evidence has the kinds that sharpen a judgement. A survey does without those that it may not list.
var evidence = map[schema.GroupKind]cluster.Resource{
	kube.CheckpointKind: cluster.Checkpoints,
	kube.BudgetKind:     {GroupVersionResource: kube.BudgetKind.WithVersion("v1").GroupVersion().WithResource("poddisruptionbudgets"), Namespaced: true},
	kube.NamespaceKind:  {GroupVersionResource: corev1.SchemeGroupVersion.WithResource("namespaces")},
	kube.PodKind:        core("pods"),
	kube.LimitRangeKind: core("limitranges"),
	kube.QuotaKind:      core("resourcequotas"),
}

func core(resource string) cluster.Resource {
	return cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource(resource), Namespaced: true}
}

// A survey is one reading of a cluster.
type survey struct {
	*live.Reading
	client *cluster.Client
	// refusals has, for each kind that was asked for, the namespaces that could not be listed. "" stands for all.
	refusals map[schema.GroupKind]map[string]error
}

// Read lists the VPAs, the HPAs, the kinds that the VPAs target, and the evidence. It asks for no single object.
func Read(ctx context.Context, client *cluster.Client, scope live.Scope) (*live.Reading, error) {
	s := &survey{live.NewReading(scope), client, map[schema.GroupKind]map[string]error{}}
	s.Unread = func(kind schema.GroupKind, namespace string) string {
		if err := cmp.Or(s.refusals[kind][namespace], s.refusals[kind][""]); err != nil {
			return err.Error()
		}
		return ""
	}
	if err := cmp.Or(s.list(ctx, cluster.VPAs, kube.VPAKind), s.refusal(kube.VPAKind)); err != nil {
		return nil, err
	}
	// A Rollout may borrow the template of a kind that no VPA targets, and a target may have an owner of one.
	for i := 0; i < len(s.Objects); i++ { //nolint:intrange // The objects grow on the way.
		var err error
		switch o := s.Objects[i]; {
		case o.VPA != nil && (scope.Unmanaged || o.IsManagedVPA()):
			err = s.listKindOf(ctx, kube.Resolve(o.VPA.Target))
			if err == nil && kube.Misread(o.VPA.Target) != "" {
				err = s.listKindOf(ctx, o.VPA.Target)
			}
		case o.Pods != nil && o.Pods.WorkloadRef != nil:
			err = s.listKindOf(ctx, *o.Pods.WorkloadRef)
		case o.Pods != nil && o.Controller != nil && !kube.IsCustom(kube.GroupKindOf(*o.Controller)):
			err = s.listKindOf(ctx, *o.Controller)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.list(ctx, hpas, kube.HPAKind); err != nil {
		return nil, err
	}
	s.ScalersUnread = s.refusal(kube.HPAKind)
	for kind, resource := range evidence {
		if err := s.list(ctx, resource, kind); err != nil && !errors.Is(err, cluster.ErrNotServed) && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	s.At = time.Now()
	s.Definitions = client.OwnerDefinitions(ctx, s.Objects)
	return s.Reading, nil
}

// refusal returns the first reason for which a kind was not read in full, or nil.
func (s *survey) refusal(kind schema.GroupKind) error {
	if refusals := s.refusals[kind]; len(refusals) > 0 {
		return refusals[slices.Min(slices.Collect(maps.Keys(refusals)))]
	}
	return nil
}

func (s *survey) listKindOf(ctx context.Context, ref finding.Ref) error {
	kind := kube.KeyOf("", ref).GroupKind
	if _, asked := s.refusals[kind]; asked || ref.Name == "" {
		return nil
	}
	version, err := schema.ParseGroupVersion(ref.APIVersion)
	if builtin, ok := kube.BuiltinKind(kind); ok {
		version = builtin.GroupVersion()
	} else if err != nil || !kube.IsCustom(kind) {
		s.refusals[kind] = map[string]error{"": errors.New(kind.String() + " is no kind of workload; correct targetRef")}
		return nil //nolint:nilerr // It is that VPA's problem, and the others are still reported.
	}
	resource, err := s.client.ResourceFor(ctx, version.WithKind(kind.Kind))
	if err == nil {
		err = s.list(ctx, resource, kind)
	}
	// One operator's missing or failing API must not hide the rest of the cluster.
	if errors.Is(err, cluster.ErrNotServed) || apierrors.IsForbidden(err) || apierrors.IsServiceUnavailable(err) {
		s.refusals[kind] = map[string]error{"": err}
		return nil
	}
	return err
}

func (s *survey) list(ctx context.Context, resource cluster.Resource, kind schema.GroupKind) error {
	namespaces := s.Scope.Namespaces
	if len(namespaces) == 0 || !resource.Namespaced {
		namespaces = []string{""}
	}
	items, forbidden, err := cluster.ListIn[json.RawMessage](ctx, s.client, resource, namespaces)
	if err != nil {
		return err
	}
	s.refusals[kind] = map[string]error{}
	for namespace, err := range forbidden {
		// The client's own advice names the applier's roles, which do not cover a report.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			err = cluster.Reword(err, status.Error()+"; grant that right, or name another namespace with -n")
		}
		s.refusals[kind][namespace] = err
	}
	objects, errs := make([]*kube.Object, len(items)), make([]error, len(items))
	parallel.Compute(len(items), func(i int) {
		objects[i], errs[i] = s.parse(items[i], resource.GroupVersion().WithKind(kind.Kind))
		items[i] = nil
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	// Inspect has taken what matters from these, which are many.
	if kind != kube.PodKind && kind != kube.CheckpointKind {
		s.Objects = append(s.Objects, objects...)
	}
	return nil
}

func (s *survey) parse(text []byte, kind schema.GroupVersionKind) (*kube.Object, error) {
	o, root, err := kube.ReadJSON(text, kind)
	if err == nil {
		s.Inspect(o, root)
	}
	return o, err
}
