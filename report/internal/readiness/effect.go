package readiness

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/cli/output"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/live"
)

// A move is what a VPA would do to one request.
type move struct {
	container string
	resource  corev1.ResourceName
	from, to  int64
	// isOutside is true if the request is not in the recommended range.
	isOutside bool
	// wanted is what the request would be but for its limit.
	wanted int64
	// Both are zero if the limit stays.
	fromLimit, toLimit int64
}

// newMove clamps a live recommendation to the policy of the profile, whose bounds may differ from the live VPA's.
func newMove(
	declared kube.Container, name corev1.ResourceName, r *evidence.Figures, entry *vpav1.ContainerResourcePolicy,
) move {
	least, most := evidence.Bounds(entry, name)
	wanted := min(max(r.Uncapped, least), most)
	written, _ := declared.Limits.Get(name)
	limit := evidence.Units(name, written)
	if policy.KeepsLimits(entry) && limit > 0 {
		if most == limit-1 { // it only keeps the pod Burstable
			wanted = max(r.Uncapped, least)
		}
		most = min(most, limit)
	}
	clamp := func(amount int64) int64 { return min(max(amount, least), most) }
	request, _ := declared.Request(name)
	from := evidence.Units(name, request)
	m := move{
		container: declared.Name,
		resource:  name,
		from:      from,
		to:        clamp(r.Uncapped),
		isOutside: from < clamp(r.Lower) || from > clamp(r.Upper),
		wanted:    wanted,
	}
	if !policy.KeepsLimits(entry) && limit > 0 && from > 0 {
		m.fromLimit = limit
		m.toLimit = int64(admission.Amount(limit).Scale(admission.Amount(m.to), admission.Amount(from)))
	}
	return m
}

// relativeChange is the updater's measure: the share by which the pod's requests would change, summed over resources.
func relativeChange(moves []move) (sum float64) {
	for _, name := range kube.Resources {
		var from, to int64
		for _, m := range moves {
			if m.resource == name {
				from += m.from
				to += m.to
			}
		}
		sum += math.Abs(float64(to-from)) / float64(max(from, 1))
	}
	return sum
}

// The defaults of the updater's flags.
const (
	updateThreshold    = 0.1
	defaultMinReplicas = 2
)

const noEffect = "nothing"

// effectOf says what VPA's updater would do at once, with its default flags. It acts on a pod whose requests are
// outside the range, or on one that is over 12 hours old and whose requests would change by a tenth.
func effectOf(spec *vpav1.VerticalPodAutoscalerSpec, w *live.Workload, moves []move) string {
	mode := *spec.UpdatePolicy.UpdateMode
	minReplicas := int64(ptr.Deref(spec.UpdatePolicy.MinReplicas, defaultMinReplicas))
	isOutside := slices.ContainsFunc(moves, func(m move) bool { return m.isOutside })
	isSmall := !isOutside && relativeChange(moves) < updateThreshold
	sizes := describeMoves(moves)
	pods := output.Count(int(w.Replicas), "pod")
	if w.Pods.Parallelism > 0 {
		pods = "a running job's pods"
	}
	if !isOutside {
		pods += ", if over 12 hours old,"
	}
	switch {
	case mode == vpav1.UpdateModeOff && w.Annotations[keys.UpdateMode] != "":
		return "nothing, as its annotation " + keys.UpdateMode + " holds it at Off"
	case mode == vpav1.UpdateModeOff || sizes == "":
		return noEffect
	case mode == vpav1.UpdateModeInitial || w.Replicas == 0 || isSmall:
		return "nothing; new pods get " + sizes
	case w.Replicas < minReplicas:
		return "nothing, as it has fewer pods than minReplicas; new ones get " + sizes
	case mode == vpav1.UpdateModeInPlaceOrRecreate:
		return pods + " would be resized in place, or else evicted: " + sizes
	case mode == vpav1.UpdateModeInPlace:
		return pods + " would be resized in place: " + sizes
	}
	return pods + " would be evicted: " + sizes
}

// describeMoves lists the requests that change, or returns "" if none does.
func describeMoves(moves []move) string {
	var changes []string
	for _, m := range moves {
		if m.from != m.to {
			change := evidence.Change(m.resource, m.from, m.to)
			if m.fromLimit != m.toLimit {
				change += " (its limit " + evidence.Change(m.resource, m.fromLimit, m.toLimit) + ")"
			}
			changes = append(changes, fmt.Sprintf("%s %s %s", m.container, m.resource, change))
		}
	}
	return strings.Join(changes, ", ")
}
