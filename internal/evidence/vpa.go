package evidence

import (
	"cmp"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Checkpoint is what the recommender has saved of one container's usage.
type Checkpoint = vpav1.VerticalPodAutoscalerCheckpointStatus

// OfVPA returns what a VPA says of one of the containers that it has a recommendation for. The checkpoint may be nil.
func OfVPA(vpa *vpav1.VerticalPodAutoscaler, r vpav1.RecommendedContainerResources, checkpoint *Checkpoint) Usage {
	u := Usage{Source: FromVPA, Name: vpa.Name, Container: r.ContainerName}
	for _, condition := range vpa.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			u.Learning = u.Learning || condition.Type == vpav1.LowConfidence || condition.Type == vpav1.FetchingHistory
			// Between its runs a CronJob has no pods, and nothing is wrong.
			u.Idle = u.Idle || condition.Type == vpav1.NoPodsMatched && vpa.Spec.TargetRef.Kind != "CronJob"
		}
	}
	if checkpoint != nil {
		// As the recommender counts it, a sample stands for a minute.
		span := checkpoint.LastSampleStart.Sub(checkpoint.FirstSampleStart.Time)
		length := max(0, min(span, time.Duration(checkpoint.TotalSamplesCount)*time.Minute))
		u.History = &History{length, checkpoint.TotalSamplesCount > 0, checkpoint.LastSampleStart.Time}
	}
	figures := func(name corev1.ResourceName) *Figures {
		// A status can outlive the policy that it was made under.
		p := policy.For(&vpa.Spec, r.ContainerName)
		if _, found := r.Target[name]; !found || !policy.Controls(p, name) {
			return nil
		}
		f := readFigures(name, r, p)
		if checkpoint != nil {
			f.addSamples(name, checkpoint, u.History.Length)
		}
		f.AtFloor = f.isFloor(name, len(vpa.Status.Recommendation.ContainerRecommendations))
		return f
	}
	u.CPU, u.Memory = figures(corev1.ResourceCPU), figures(corev1.ResourceMemory)
	return u
}

// Bounds returns the minAllowed and maxAllowed of a policy. With no maxAllowed, most is the largest int64.
func Bounds(p *vpav1.ContainerResourcePolicy, name corev1.ResourceName) (least, most int64) {
	return Units(name, p.MinAllowed[name]), cmp.Or(Units(name, p.MaxAllowed[name]), math.MaxInt64)
}

func readFigures(
	name corev1.ResourceName, r vpav1.RecommendedContainerResources, p *vpav1.ContainerResourcePolicy,
) *Figures {
	target := r.Target[name]
	read := func(list corev1.ResourceList) (int64, bool) {
		amount, found := list[name]
		if !found {
			amount = target
		}
		return Units(name, amount), found
	}
	f := &Figures{Target: Units(name, target)}
	var hasLower, hasUpper bool
	f.Lower, hasLower = read(r.LowerBound)
	f.Upper, hasUpper = read(r.UpperBound)
	f.Uncapped, _ = read(r.UncappedTarget)
	f.HasRange = hasLower && hasUpper
	f.Least, f.Most = Bounds(p, name)
	if uncapped, found := r.UncappedTarget[name]; found {
		f.Capped = []Bound{MaxAllowed, "", MinAllowed}[target.Cmp(uncapped)+1]
	}
	return f
}

func (f *Figures) addSamples(name corev1.ResourceName, checkpoint *Checkpoint, history time.Duration) {
	const margin = 1.15
	h, saved := newHistogram(name), checkpoint.CPUHistogram
	if name == corev1.ResourceMemory {
		saved = checkpoint.MemoryHistogram
	}
	for bucket, weight := range saved.BucketWeights {
		h.weights[bucket] = float64(weight)
	}
	at := func(share float64) int64 { return toUnits(name, float64(h.percentile(share))) }
	f.Sampled = toUnits(name, float64(h.estimate(0.9)))
	f.P50, f.P90, f.P99, f.Peak = at(0.5), at(0.9), at(0.99), at(1)
	// The upper bound is the 95th percentile, with the margin, times 1 + 1/days. It also has today's peak, which the
	// checkpoint lacks. In the first hour, the minute between the two would decide the result.
	if f.Peak > 0 && f.Upper > f.Target && history >= time.Hour {
		days := history.Hours() / 24
		f.Peak = max(f.Peak, int64(float64(f.Upper-1)/margin/(1+1/days)))
	}
}

// toUnits converts millicores or bytes to Units. It drops their fractions first, as VPA does.
func toUnits(name corev1.ResourceName, amount float64) int64 {
	if name == corev1.ResourceCPU {
		return int64(amount)
	}
	return (int64(amount) + mebibyte - 1) / mebibyte
}

// isFloor reports whether the target, before any bound, is the least that the recommender gives.
func (f *Figures) isFloor(name corev1.ResourceName, containers int) bool {
	podFloor := 25.0
	if name == corev1.ResourceMemory {
		podFloor = 250 * mebibyte
	}
	// The recommender divides the pod's floor among its containers, and one may be missing from the status.
	for sharers := 1; sharers <= containers+1; sharers++ {
		if f.Uncapped == toUnits(name, podFloor/float64(sharers)) {
			return sharers <= containers || f.Lower == f.Target
		}
	}
	// Flags can move the floor. Samples alone always put the lower bound under the target.
	switch {
	case !f.HasRange || f.Lower != f.Target || f.Capped != "":
		return false
	case f.Sampled > 0:
		return 2*f.Sampled < f.Target
	}
	return f.Target < toUnits(name, podFloor)
}
