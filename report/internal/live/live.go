// Package live links VPAs to their targets and to what scales those, as a cluster
// or a dump of one has them. It talks to no cluster itself: package survey does.
package live

import (
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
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
	// VPAs has those in the scope, by namespace and name.
	VPAs []*VPA
	// Unmanaged counts the VPAs that were left out for not being ours.
	Unmanaged int
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error
}

// Reading collects a cluster's objects, and from their trees what kube.Object leaves out.
type Reading struct {
	Scope   Scope
	Objects []*kube.Object
	// Definitions has CRDs, which are in no namespace and so in every scope.
	Definitions []*kube.Object
	// Unread says why a kind's objects are unknown in a namespace, or returns "" if all are known.
	Unread func(kind schema.GroupKind, namespace string) string
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error

	mutex sync.Mutex
	vpas  map[*kube.Object]*VPA
	pods  map[*kube.Object]int64
}

// NewReading returns one with no objects.
func NewReading(scope Scope) *Reading {
	return &Reading{Scope: scope, vpas: map[*kube.Object]*VPA{}, pods: map[*kube.Object]int64{}}
}

// Inspect must see the tree of each object that is added. It is safe for concurrent use.
func (r *Reading) Inspect(o *kube.Object, root *yaml.Node) {
	// Whatever is in a cluster counts, also if a tool applied it with this mark.
	delete(o.Annotations, keys.LocalConfig)
	switch {
	case o.VPA != nil:
		vpa := readVPA(o, root)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.vpas[o] = vpa
	case o.Pods != nil:
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.pods[o] = countPods(o, root)
	}
}
