package live

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/evidence"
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
	// Elsewhere has workloads outside of the scope.
	Elsewhere []*kube.Object
	// Definitions has CRDs, which are in no namespace and so in every scope.
	Definitions []*kube.Object
	// Unread says why a kind's objects are unknown in a namespace, or returns "" if all are known.
	Unread func(kind schema.GroupKind, namespace string) string
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error
	// Record is nil unless Prometheus was read.
	Record *evidence.Record

	mutex           *sync.Mutex
	vpas            map[*kube.Object]*VPA
	replicas        map[*kube.Object]int64
	uids            map[*kube.Object]string
	checkpoints     map[checkpointKey]*evidence.Checkpoint
	troubles        map[string][]trouble
	running         map[kube.Key]*runningPod
	requests        map[string]evidence.Requests
	nodes           []corev1.ResourceList
	namespaceLabels map[string]map[string]string
}

type checkpointKey struct{ namespace, vpa, container string }

// NewReading returns an empty reading.
func NewReading(scope Scope) *Reading {
	return &Reading{
		Scope:           scope,
		mutex:           &sync.Mutex{},
		vpas:            map[*kube.Object]*VPA{},
		replicas:        map[*kube.Object]int64{},
		uids:            map[*kube.Object]string{},
		checkpoints:     map[checkpointKey]*evidence.Checkpoint{},
		running:         map[kube.Key]*runningPod{},
		requests:        map[string]evidence.Requests{},
		troubles:        map[string][]trouble{},
		namespaceLabels: map[string]map[string]string{},
	}
}

// Named returns a shallow copy of the reading, with another cluster name.
func (r Reading) Named(cluster string) *Reading {
	r.Cluster = cluster
	return &r
}

// Namespaces returns those in the scope that have a workload.
func (r *Reading) Namespaces() []string {
	found := map[string]bool{}
	for _, o := range r.Objects {
		if o.Pods != nil && r.Scope.covers(o.Namespace) {
			found[o.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Add keeps an object, unless it is of a kind that is numerous, and of which Inspect has taken all that is needed.
func (r *Reading) Add(o *kube.Object) {
	if kind := o.GroupKind(); kind != kube.PodKind && kind != kube.CheckpointKind && kind != kube.NodeKind {
		r.Objects = append(r.Objects, o)
	}
}

// Inspect must be called with the YAML of each object that is added. It is safe for concurrent use.
// It fails for a checkpoint that is malformed, and keeps nothing of that.
func (r *Reading) Inspect(o *kube.Object, root *yaml.Node) error {
	// An object that is in a cluster is not local config, even if a tool applied it with that annotation.
	delete(o.Annotations, keys.LocalConfig)
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation) // as large as the object
	var (
		vpa        *VPA
		checkpoint *evidence.Checkpoint
		troubles   []trouble
		running    *runningPod
	)
	switch {
	case o.VPA != nil:
		vpa = readVPA(o, root)
	case o.GroupKind() == kube.CheckpointKind:
		if err := yaml.Decode(yaml.Get(root, "status"), &checkpoint); err != nil {
			return o.Errorf(o.Position, "its status is malformed: %v", err).WithFix(saveAgain)
		}
	case o.GroupKind() == kube.PodKind:
		troubles, running = readTroubles(o, root), readRunning(o, root)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.advanceTo(latestTime(root))
	switch {
	case vpa != nil:
		r.vpas[o] = vpa
		r.uids[o] = yaml.Text(root, "metadata", "uid")
	case running != nil:
		r.addRunning(o.Key(""), running)
	case o.GroupKind() == kube.NamespaceKind:
		r.namespaceLabels[o.Name] = o.Labels
	case checkpoint != nil:
		spec := yaml.Get(root, "spec")
		key := checkpointKey{o.Namespace, yaml.Text(spec, "vpaObjectName"), yaml.Text(spec, "containerName")}
		r.checkpoints[key] = checkpoint
	case o.GroupKind() == kube.NodeKind:
		allocatable, _ := readAmounts(yaml.Get(root, "status", "allocatable"))
		if len(allocatable) == len(kube.Resources) {
			r.nodes = append(r.nodes, allocatable)
		}
	case o.Pods != nil:
		r.replicas[o] = countPods(o, root)
		r.uids[o] = yaml.Text(root, "metadata", "uid")
	}
	for _, t := range troubles {
		r.troubles[o.Namespace] = append(r.troubles[o.Namespace], t)
		r.advanceTo(t.at)
	}
	return nil
}

// addRunning lets the pods of one template share their requests, to save memory.
func (r *Reading) addRunning(key kube.Key, pod *runningPod) {
	text := fmt.Sprint(pod.requests)
	if r.requests[text] == nil {
		r.requests[text] = pod.requests
	}
	pod.requests = r.requests[text]
	r.running[key] = pod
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
