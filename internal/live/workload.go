package live

import (
	"cmp"
	"strconv"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Workload is a VPA's target.
type Workload struct {
	*kube.Workload
	// Replicas is how many pods it wants to run at once.
	Replicas int64
	// Template is the one that the VPA sizes. It is nil for a kind that has none, as with many operators.
	Template *kube.Template
	*Observation

	graph *kube.Graph
}

// Heap returns a container's fixed heap size. Its Bytes are zero if it has none.
func (w *Workload) Heap(container string) kube.Heap {
	return w.graph.HeapIn(w.Object, w.Template, container)
}

func countPods(o *kube.Object, root *yaml.Node) int64 {
	text := cmp.Or(
		yaml.Text(root, "spec", "replicas"),
		yaml.Text(root, "status", "desiredNumberScheduled"),
		yaml.Text(root, "spec", "parallelism"),
		yaml.Text(root, "spec", "jobTemplate", "spec", "parallelism"))
	if _, builtin := kube.BuiltinKind(o.GroupKind()); !builtin {
		text = cmp.Or(text, yaml.Text(root, "status", "replicas"))
	}
	if pods, err := strconv.ParseInt(text, 10, 32); err == nil && pods >= 0 {
		return pods
	}
	return 1
}
