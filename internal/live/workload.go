package live

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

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

// Resizer returns the VPA that sets a request of its pods, whatever the template has, or nil.
func (w *Workload) Resizer(container string, name corev1.ResourceName) *VPA {
	for _, v := range w.Acting {
		if v.Controls(container, name) {
			return v
		}
	}
	return nil
}

// PodsAsWritten returns how many of its usual pods have a request as the template does, so that an edit reaches them.
func (w *Workload) PodsAsWritten(container string, name corev1.ResourceName, request int64) float64 {
	pods, _ := w.UsualPods(container)
	if w.Resizer(container, name) == nil {
		return pods
	}
	same := 0
	for _, pod := range w.Running {
		if pod[container][name] == request {
			same++
		}
	}
	return pods * float64(same) / float64(max(len(w.Running), 1))
}

// UsualPods returns how many run a container, on average. For a job only a history shows that.
func (w *Workload) UsualPods(container string) (pods float64, isKnown bool) {
	if w.Pods.Parallelism == 0 {
		return float64(w.Replicas), true
	}
	for _, u := range w.Measured {
		if u.Container == container && u.CPU != nil && !u.IsOfOtherPods {
			return u.Series.MeanPods(w.seen), true
		}
	}
	return 0, false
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

// FurtherPods returns each number of pods that it may need beside those of today: for a rollout, and for each scaler.
func (w *Workload) FurtherPods() (counts []int64) {
	switch {
	case w.Replicas == 0:
		counts = append(counts, 1) // it must be able to start
	case w.Pods.BlueGreen:
		counts = append(counts, w.Replicas)
	case w.Pods.Surges:
		counts = append(counts, 1) // a rollout makes do with one, if a quota allows no more
	}
	for _, o := range w.Scalers {
		counts = append(counts, max(0, int64(o.Scaler.MaxReplicas)-w.Replicas))
	}
	return counts
}
