package readiness

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/report/internal/live"
)

// A move is what a VPA would do to one request.
type move struct {
	container string
	resource  corev1.ResourceName
	from, to  int64
	// isOutside is true if the request is not in the recommended range.
	isOutside bool
}

// newMove puts a recommendation under the bounds of another policy than the one that it was made with.
func newMove(declared kube.Container, name corev1.ResourceName, r *live.Recommendation, entry *vpav1.ContainerResourcePolicy) move {
	least, most := live.Units(name, entry.MinAllowed[name]), cmp.Or(live.Units(name, entry.MaxAllowed[name]), math.MaxInt64)
	if limit, _ := declared.Limits.Get(name); policy.KeepsLimits(entry) && !limit.IsZero() {
		most = min(most, live.Units(name, limit))
	}
	bounded := func(amount int64) int64 { return min(max(amount, least), most) }
	request, _ := declared.Request(name)
	from := live.Units(name, request)
	return move{declared.Name, name, from, bounded(r.Uncapped), from < bounded(r.Lower) || from > bounded(r.Upper)}
}

// distance is the updater's measure: over both resources, the share by which the pod's sum would change.
func distance(moves []move) (sum float64) {
	for _, name := range kube.Resources {
		var from, to int64
		for _, m := range moves {
			if m.resource == name {
				from, to = from+m.from, to+m.to
			}
		}
		sum += math.Abs(float64(to-from)) / float64(max(from, 1))
	}
	return sum
}

const noEffect = "nothing"

// effectOf follows VPA's updater with its default flags. That acts on a pod outside its range, or on one that is 12 hours old and a tenth off.
func effectOf(spec *vpav1.VerticalPodAutoscalerSpec, w *live.Workload, moves []move) string {
	const enough, usualMinReplicas = 0.1, 2
	var changes []string
	for _, m := range moves {
		if m.from != m.to {
			changes = append(changes, fmt.Sprintf("%s %s %s", m.container, m.resource, live.Change(m.resource, m.from, m.to)))
		}
	}
	mode, fewest := *spec.UpdatePolicy.UpdateMode, int64(ptr.Deref(spec.UpdatePolicy.MinReplicas, usualMinReplicas))
	isOutside, sizes := slices.ContainsFunc(moves, func(m move) bool { return m.isOutside }), strings.Join(changes, ", ")
	pods := output.Count(int(w.Replicas), "pod")
	if w.Pods.Parallelism > 0 {
		pods = "a running job's pods"
	}
	if !isOutside {
		pods += ", if over 12 hours old,"
	}
	switch {
	case mode == vpav1.UpdateModeOff || len(changes) == 0:
		return noEffect
	case mode == vpav1.UpdateModeInitial || w.Replicas == 0 || !isOutside && distance(moves) < enough:
		return "nothing; new pods get " + sizes
	case w.Replicas < fewest && w.Pods.Parallelism == 0:
		return "nothing, as it has fewer pods than minReplicas; new ones get " + sizes
	case mode == vpav1.UpdateModeInPlaceOrRecreate:
		return pods + " would be resized in place, or else evicted: " + sizes
	case mode == vpav1.UpdateModeInPlace:
		return pods + " would be resized in place: " + sizes
	}
	return pods + " would be evicted: " + sizes
}
