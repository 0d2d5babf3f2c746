// Package live links VPAs to their targets and to what scales those, as a cluster
// or a dump of one has them. It talks to no cluster itself: package fetch does.
package live

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// Scope selects VPAs.
type Scope struct {
	// Namespaces is empty for all of them.
	Namespaces []string
	// Unmanaged adds the VPAs that vpagen did not render.
	Unmanaged bool
	// Namesakes also lists the workloads of other namespaces, if the role allows it. One of them may share a source.
	Namesakes bool
	// Workloads also lists those that no VPA targets, and does without VPA's CRDs.
	Workloads bool
}

func (s Scope) covers(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

// State is one cluster's VPAs, linked to their workloads.
type State struct {
	// Cluster is its name, and At the time of its data, which is zero if that is unknown.
	Cluster string
	At      time.Time
	// VPAs has those in the scope, by namespace and name.
	VPAs []*VPA
	// Uncovered has what runs with no VPA.
	Uncovered []Uncovered
	// Unmanaged counts the VPAs that were left out for not being ours.
	Unmanaged int
	// ScalersUnread says why HorizontalPodAutoscalers may be missing.
	ScalersUnread error
	// Graph has all that was read in the scope.
	Graph *kube.Graph
	// Nodes has what each can give to pods. It is empty if they could not be listed.
	Nodes []corev1.ResourceList
	// Record is nil unless Prometheus was read.
	Record *evidence.Record

	workloads       map[kube.Key]*Workload
	namesakes       map[kube.Key][]*kube.Object
	namespaceLabels map[string]map[string]string
}

// Warnings say what the evidence of some clusters lacks, with a line for each cause.
func Warnings(states []*State) (lines []string) {
	var causes []string
	clusters := map[string][]string{}
	for _, s := range states {
		if s.Record == nil {
			continue
		}
		for _, cause := range s.Record.Warnings {
			if clusters[cause] == nil {
				causes = append(causes, cause)
			}
			clusters[cause] = append(clusters[cause], s.Cluster)
		}
	}
	for _, cause := range causes {
		lines = append(lines, "In "+strings.Join(clusters[cause], ", ")+", "+cause)
	}
	return lines
}

// Label returns the value of a label on a workload, which may be nil, or else on its Namespace.
// known is false if the workload lacks the label and the Namespace was not read.
func (s *State) Label(w *Workload, namespace, key string) (value string, known bool) {
	if w != nil && w.Labels[key] != "" {
		return w.Labels[key], true
	}
	labels, known := s.namespaceLabels[namespace]
	return labels[key], known
}

// Workload returns the workload with a key, whether a VPA targets it or not, or nil.
func (s *State) Workload(key kube.Key) *Workload { return s.workloads[key] }

// Workloads yields all that were read, in no particular order.
func (s *State) Workloads() iter.Seq[*Workload] { return maps.Values(s.workloads) }

// Namesakes returns the workloads of a kind and a name in every namespace, also out of the scope.
func (s *State) Namesakes(ref finding.Ref) []*kube.Object { return s.namesakes[kube.KeyOf("", ref)] }
