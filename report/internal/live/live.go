// Package live reads VPAs, their targets and what scales those, from a cluster
// or from a dump of one. Both give objects to the same code, which links them.
package live

import (
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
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

// Key identifies an object whatever its API version.
type Key struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of what a reference means in a namespace.
func KeyOf(namespace string, ref finding.Ref) Key {
	kind := kube.GroupKindOf(ref)
	// apiVersion is optional in a reference.
	if i := slices.IndexFunc(kube.BuiltinKinds, func(k kube.Kind) bool { return k.Kind == ref.Kind }); ref.APIVersion == "" && i >= 0 {
		kind = kube.BuiltinKinds[i].GroupKind()
	}
	return Key{kind, namespace, ref.Name}
}

// A reading collects objects, and from their trees what kube.Object leaves out.
type reading struct {
	objects []*kube.Object
	// unread says why a kind's objects are unknown in a namespace, or returns "" if all are known.
	unread func(kind schema.GroupKind, namespace string) string

	mutex     sync.Mutex
	vpas      map[*kube.Object]*VPA
	workloads map[*kube.Object]*Workload
}

func newReading() *reading {
	return &reading{vpas: map[*kube.Object]*VPA{}, workloads: map[*kube.Object]*Workload{}}
}

func (r *reading) inspect(o *kube.Object, root *yaml.Node) {
	switch {
	case o.VPA != nil:
		vpa := readVPA(o, root)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.vpas[o] = vpa
	case o.Workload != nil:
		workload := readWorkload(o, root)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.workloads[o] = workload
	}
}
