package checks

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// FixedHeap is exported for the fit that prevents it.
var FixedHeap = Check{
	Name:    "fixed-heap",
	Default: finding.Warning,
	When: "A container sets `-Xmx`, `-XX:MaxHeapSize`, `GOMEMLIMIT` or `--max-old-space-size` in its command, " +
		"its environment or a ConfigMap that it reads or mounts, and VPA may size its memory below that.",
	Why: "The runtime lets its heap grow to that size before it collects in earnest. " +
		"Past the limit the container is killed, " +
		"and past the request it is among the first to be evicted from a full node.",
	Fix: "Set `minAllowed` to the heap and what the runtime needs beside it; the finding adds a quarter. " +
		"A heap that follows the limit instead is safe only [if that never falls in place](#heap-from-limit).",
	run: func(p *pass) {
		hasHeap := func(v *vpa) bool {
			return v.updatesPods() && slices.ContainsFunc(containersOf(v.workload), func(c kube.Container) bool {
				return p.Graph.Heap(v.workload, c.Name).Bytes > 0
			})
		}
		for f := range p.forecasts(hasHeap) {
			for _, c := range f.Smallest(f.written).Containers {
				reportHeap(p, f, c, p.Graph.Heap(f.workload, c.Name))
			}
		}
	},
}

func reportHeap(p *pass, f forecast, smallest admission.Container, heap kube.Heap) {
	const memory = corev1.ResourceMemory
	entry := policy.For(f.spec, smallest.Name)
	wanted := HeapFloor(heap, smallest.Memory, entry)
	if wanted == 0 {
		return
	}
	fix := f.minAllowedFix(smallest.Name, memory, wanted)
	if _, high := f.bounds(smallest.Name, memory); high > 0 && high < wanted {
		fix += ", and raise maxAllowed to that"
	}
	p.reportVPA(f.vpa, fix, "container %s has %s, and VPA may give it %s",
		smallest.Name, heap.Setting, describeSize(memory, smallest.Memory))
}

// HeapFloor returns the minAllowed that covers a heap, given the smallest size that VPA makes. It is zero if none is
// needed.
func HeapFloor(heap kube.Heap, smallest admission.Size, entry *vpav1.ContainerResourcePolicy) admission.Amount {
	const memory = corev1.ResourceMemory
	size := admission.Amount(heap.Bytes)
	wanted := size.ScaleUp(5, 4).RoundUp(memory) // a quarter more, for what the runtime needs beside the heap
	if smallest.Limit > 0 && policy.KeepsLimits(entry) {
		wanted = min(wanted, smallest.Limit.RoundDown(memory))
	}
	// If a limit that VPA never changes is below the heap, VPA is not the cause and no bound would help.
	if !policy.Controls(entry, memory) || smallest.Request >= size || wanted < size {
		return 0
	}
	return wanted
}
