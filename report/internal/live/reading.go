package live

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Reading collects a cluster's objects, and the fields of their YAML that kube.Object leaves out.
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

	mutex           *sync.Mutex
	vpas            map[*kube.Object]*VPA
	replicas        map[*kube.Object]int64
	uids            map[*kube.Object]string
	checkpoints     map[checkpointKey]*Checkpoint
	kills           map[killKey][]Kill
	namespaceLabels map[string]map[string]string
}

// NewReading returns an empty reading.
func NewReading(scope Scope) *Reading {
	return &Reading{
		Scope:           scope,
		mutex:           &sync.Mutex{},
		vpas:            map[*kube.Object]*VPA{},
		replicas:        map[*kube.Object]int64{},
		uids:            map[*kube.Object]string{},
		checkpoints:     map[checkpointKey]*Checkpoint{},
		kills:           map[killKey][]Kill{},
		namespaceLabels: map[string]map[string]string{},
	}
}

// Named returns a shallow copy of the reading, with another cluster name.
func (r Reading) Named(cluster string) *Reading {
	r.Cluster = cluster
	return &r
}

// Inspect must be called with the YAML of each object that is added. It is safe for concurrent use.
func (r *Reading) Inspect(o *kube.Object, root *yaml.Node) {
	// An object that is in a cluster is not local config, even if a tool applied it with that annotation.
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
		r.vpas[o] = vpa
		r.uids[o] = yaml.Text(root, "metadata", "uid")
	case o.GroupKind() == kube.NamespaceKind:
		r.namespaceLabels[o.Name] = o.Labels
	case checkpoint != nil:
		r.checkpoints[key] = checkpoint
	case o.Pods != nil:
		r.replicas[o] = countPods(o, root)
		r.uids[o] = yaml.Text(root, "metadata", "uid")
	}
	for _, kill := range kills {
		key := killKey{o.Namespace, kill.container}
		r.kills[key] = append(r.kills[key], kill)
		r.advanceTo(kill.At)
	}
}

func (r *Reading) advanceTo(at time.Time) {
	if at.After(r.At) {
		r.At = at
	}
}

// latestTime returns the latest timestamp in an object. The recommender updates a checkpoint's every minute.
func latestTime(root *yaml.Node) time.Time {
	times := []time.Time{readTime(root, "metadata", "creationTimestamp"), readTime(root, "status", "lastUpdateTime")}
	for _, condition := range yaml.Elements(root, "status", "conditions") {
		times = append(times, readTime(condition, "lastTransitionTime"))
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// readTime returns the zero time if the field is missing or malformed.
func readTime(n *yaml.Node, path ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, yaml.Text(n, path...))
	return at
}
