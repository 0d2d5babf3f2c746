// Package live links VPAs to their targets and to what scales those, as a cluster
// or a dump of one has them. It talks to no cluster itself: package survey does.
package live

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Scope selects VPAs.
type Scope struct {
	// Namespaces is empty for all of them.
	Namespaces []string
	// Unmanaged adds the VPAs that vpagen did not render.
	Unmanaged bool
}

func (s Scope) covers(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

// State is what was read.
type State struct {
	// Cluster is its name, and At the time of its data, which is zero if that is unknown.
	Cluster string
	At      time.Time
	// VPAs has those in the scope, by namespace and name.
	VPAs []*VPA
	// Unmanaged counts the VPAs that were left out for not being ours.
	Unmanaged int
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error
	// Graph has all that was read in the scope.
	Graph *kube.Graph

	workloads  map[kube.Key]*Workload
	namespaces map[string]map[string]string
}

// Label returns the value of one on a VPA's target, or else on its Namespace. It is not known if that was not read.
func (s *State) Label(v *VPA, key string) (value string, known bool) {
	if v.Workload != nil && v.Workload.Labels[key] != "" {
		return v.Workload.Labels[key], true
	}
	labels, known := s.namespaces[v.Namespace]
	return labels[key], known
}

// Workload returns the one of a key, whether a VPA targets it or not, or nil.
func (s *State) Workload(key kube.Key) *Workload { return s.workloads[key] }

// Workloads yields them all.
func (s *State) Workloads() iter.Seq[*Workload] { return maps.Values(s.workloads) }

// Reading collects a cluster's objects, and from their trees what kube.Object leaves out.
type Reading struct {
	// Cluster names what was read. At is the latest time that its objects show.
	Cluster string
	At      time.Time
	Scope   Scope
	Objects []*kube.Object
	// Definitions has CRDs, which are in no namespace and so in every scope.
	Definitions []*kube.Object
	// Unread says why a kind's objects are unknown in a namespace, or returns "" if all are known.
	Unread func(kind schema.GroupKind, namespace string) string
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error

	mutex       *sync.Mutex
	vpas        map[*kube.Object]*VPA
	pods        map[*kube.Object]int64
	uids        map[*kube.Object]string
	checkpoints map[checkpointKey]*Checkpoint
	kills       map[killKey][]Kill
	// namespaces has the labels of each.
	namespaces map[string]map[string]string
}

// NewReading returns one with no objects.
func NewReading(scope Scope) *Reading {
	return &Reading{
		Scope: scope, mutex: &sync.Mutex{}, vpas: map[*kube.Object]*VPA{}, pods: map[*kube.Object]int64{}, uids: map[*kube.Object]string{},
		checkpoints: map[checkpointKey]*Checkpoint{}, kills: map[killKey][]Kill{}, namespaces: map[string]map[string]string{},
	}
}

// Named returns the reading as that of a cluster of another name.
func (r Reading) Named(cluster string) *Reading {
	r.Cluster = cluster
	return &r
}

// Inspect must see the tree of each object that is added. It is safe for concurrent use.
func (r *Reading) Inspect(o *kube.Object, root *yaml.Node) {
	// Whatever is in a cluster counts, also if a tool applied it with this mark.
	delete(o.Annotations, keys.LocalConfig)
	var (
		vpa        *VPA
		key        checkpointKey
		checkpoint *Checkpoint
		kills      []Kill
	)
	switch {
	case o.VPA != nil:
		vpa = readVPA(o, root)
	case o.GroupKind() == kube.CheckpointKind:
		key, checkpoint = readCheckpoint(o, root)
	case o.GroupKind() == kube.PodKind:
		kills = readKills(o, root)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.advanceTo(latestTime(root))
	switch {
	case vpa != nil:
		r.vpas[o], r.uids[o] = vpa, yaml.Text(root, "metadata", "uid")
	case o.GroupKind() == kube.NamespaceKind:
		r.namespaces[o.Name] = o.Labels
	case checkpoint != nil:
		r.checkpoints[key] = checkpoint
	case o.Pods != nil:
		r.pods[o], r.uids[o] = countPods(o, root), yaml.Text(root, "metadata", "uid")
	}
	for _, kill := range kills {
		at := killKey{o.Namespace, kill.container}
		r.kills[at] = append(r.kills[at], kill)
		r.advanceTo(kill.At)
	}
}

func (r *Reading) advanceTo(at time.Time) {
	if at.After(r.At) {
		r.At = at
	}
}

// latestTime returns the last that an object shows. A checkpoint's is exact to the minute.
func latestTime(root *yaml.Node) time.Time {
	times := []time.Time{readTime(root, "metadata", "creationTimestamp"), readTime(root, "status", "lastUpdateTime")}
	for _, condition := range yaml.Elements(root, "status", "conditions") {
		times = append(times, readTime(condition, "lastTransitionTime"))
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
