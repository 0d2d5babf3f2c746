package evidence

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Record is what a store of metrics has seen of one cluster in a window.
type Record struct {
	Window
	// Seen is how far back in the window it has anything.
	Seen      time.Duration
	Workloads map[Owner]*Observed
	// Warnings name what it lacks.
	Warnings []string
}

// Owner names a workload as metrics do, with no API group.
type Owner struct{ Namespace, Kind, Name string }

// Observed is what a Record has of one workload.
type Observed struct {
	Containers map[string]*Series
	// Pods has the UIDs of each pod that it has had, by name. A UID is empty if it is unknown.
	Pods map[string][]string
	// Sampled has the names of those with any sample.
	Sampled map[string]bool
	// Running has the pods that ran last, as far as their requests are known.
	Running []Requests
}

// Requests are those of a pod that runs, in Units, by container. A request that is not set is zero.
type Requests map[string]map[corev1.ResourceName]int64
