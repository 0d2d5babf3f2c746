package applier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
)

// A snapshot is the cluster's VPAs and their workloads, read with a few lists.
type snapshot struct {
	live  []*vpa.VPA
	kinds map[schema.GroupVersionKind]*workloads
}

// workloads holds the live workloads of one kind.
type workloads struct {
	namespaces namespaceSet
	found      map[vpa.Key]plan.Workload
	forbidden  map[string]error
}

type namespaceSet map[string]bool

func (s namespaceSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// readSnapshot reads the workloads that the targeting VPAs name, and all VPAs in their namespaces and the record's.
func (a *Applier) readSnapshot(ctx context.Context, targeting []*vpa.VPA, record vpa.Record) (*snapshot, error) {
	s := &snapshot{kinds: map[schema.GroupVersionKind]*workloads{}}
	namespaces := namespaceSet{}
	for key := range record {
		namespaces[key.Namespace] = true
	}
	for _, v := range targeting {
		kind := v.TargetKind()
		if s.kinds[kind] == nil {
			s.kinds[kind] = &workloads{namespaces: namespaceSet{}}
		}
		namespaces[v.Namespace] = true
		s.kinds[kind].namespaces[v.Namespace] = true
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		s.live, err = listAll[*vpa.VPA](ctx, a.client, cluster.VPAs, namespaces)
		return err
	})
	for kind, w := range s.kinds {
		group.Go(func() error { return w.read(ctx, a.client, kind) })
	}
	return s, group.Wait()
}

// listAll fails if any of the namespaces is forbidden, so that a VPA which cannot be seen is not taken as absent.
func listAll[T any](
	ctx context.Context,
	client *cluster.Client,
	resource cluster.Resource,
	namespaces namespaceSet,
) ([]T, error) {
	items, forbidden, err := cluster.ListIn[T](ctx, client, resource, namespaces.sorted())
	if len(forbidden) > 0 {
		return nil, forbidden[slices.Min(slices.Collect(maps.Keys(forbidden)))]
	}
	return items, err
}

func (w *workloads) read(ctx context.Context, client *cluster.Client, kind schema.GroupVersionKind) error {
	if kind.Version == "" || kind.Kind == "" {
		return nil
	}
	resource, err := client.ResourceFor(ctx, kind)
	var items []metav1.PartialObjectMetadata
	if err == nil {
		namespaces := w.namespaces.sorted()
		items, w.forbidden, err = cluster.ListIn[metav1.PartialObjectMetadata](ctx, client, resource, namespaces)
	}
	if err != nil && !errors.Is(err, cluster.ErrNotServed) {
		return err
	}
	w.found = make(map[vpa.Key]plan.Workload, len(items))
	for i := range items {
		w.found[vpa.Key{Namespace: items[i].Namespace, Name: items[i].Name}] = plan.WorkloadOf(&items[i])
	}
	return nil
}

func (s *snapshot) workload(v *vpa.VPA) plan.Workload {
	w := s.kinds[v.TargetKind()]
	if w == nil || !w.namespaces[v.Namespace] {
		return plan.Workload{Presence: plan.Unknown}
	}
	if found, ok := w.found[vpa.Key{Namespace: v.Namespace, Name: v.TargetRef.Name}]; ok {
		return found
	}
	if w.found == nil || w.forbidden[v.Namespace] != nil {
		return plan.Workload{Presence: plan.Unknown}
	}
	return plan.Workload{Presence: plan.Absent}
}

func (s *snapshot) warnings() (warnings []string) {
	for kind, w := range s.kinds {
		if len(w.forbidden) > 0 {
			namespaces := strings.Join(slices.Sorted(maps.Keys(w.forbidden)), ", ")
			warnings = append(warnings, fmt.Sprintf("%ss may not be listed in %s, "+
				"so their VPAs' owners are left as they are; grant list on them", kind.Kind, namespaces))
		}
	}
	slices.Sort(warnings)
	return warnings
}
