package live

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Confidence says how far a recommendation can be trusted.
type Confidence string

// The levels of confidence.
const (
	Normal Confidence = "normal"
	Low    Confidence = "low"
	// Unknown is for a range that a bound, or VPA's floor, cuts short.
	Unknown Confidence = "unknown"
)

// Verdict is the judgement of one recommendation.
type Verdict struct {
	Confidence Confidence
	// Doubt says why the confidence is low, or what hides the range.
	Doubt string
	// Groundless is true if nothing shows that the recommender has had a sample.
	Groundless bool
	// IsYoung is true if the only doubt is a checkpoint's short history.
	IsYoung bool
}

// judge sets the confidence of a container's recommendations: from its checkpoint, or else from their ranges.
func (v *VPA) judge(c *Container) {
	for name, r := range c.all() {
		r.AtFloor = isFloor(name, r, c.Checkpoint, len(v.Containers))
		if r.AtFloor && c.Checkpoint != nil {
			r.Unfloored = v.withinBounds(c.Name, name, c.Checkpoint.target(name))
		}
		r.Verdict = v.verdictOn(c, name, r)
	}
	if c.cpu == nil || c.memory == nil {
		return
	}
	// cpu and memory share one history. So low confidence in one holds for both, and where a bound hides the range
	// of one, the range of the other decides.
	for name, r := range c.all() {
		other := c.cpu
		if name == corev1.ResourceCPU {
			other = c.memory
		}
		switch {
		case r.Confidence != Low && other.Confidence == Low && !other.isFlat():
			r.Verdict = other.Verdict
		case other.Confidence == Normal && (r.Confidence == Unknown || r.Groundless && r.Capped == MinAllowed):
			r.Verdict = other.Verdict
		}
	}
}

func (v *VPA) verdictOn(c *Container, name corev1.ResourceName, r *Recommendation) Verdict {
	const noSamples = "all three of its figures are %s, as they are for a VPA with no samples"
	switch {
	case c.Checkpoint != nil && c.Checkpoint.isEmpty():
		return Verdict{Confidence: Low, Doubt: "its checkpoint has no samples", Groundless: true}
	case v.hasCondition(vpav1.LowConfidence) || v.hasCondition(vpav1.FetchingHistory):
		return Verdict{Confidence: Low, Doubt: "the recommender has little history"}
	case c.Checkpoint != nil && r.AtFloor && r.isFlat() && r.Unfloored == 0:
		return Verdict{Confidence: Low, Doubt: "its checkpoint has no samples of " + string(name), Groundless: true}
	case c.Checkpoint != nil && c.Checkpoint.sinceLastSample() > recentWindow:
		return Verdict{Confidence: Low, Doubt: "it has had no sample for " + Age(c.Checkpoint.sinceLastSample())}
	case c.Checkpoint != nil && c.Checkpoint.History < policy.MinHistory:
		return Verdict{Confidence: Low, Doubt: "it has " + Age(c.Checkpoint.History) + " of history", IsYoung: true}
	case c.Checkpoint != nil:
		return Verdict{Confidence: Normal}
	case r.isFlat() && r.AtFloor:
		return Verdict{Confidence: Low, Doubt: fmt.Sprintf(noSamples, Text(name, r.Target)), Groundless: true}
	}
	return judgeRange(name, r, policy.For(&v.spec, c.Name))
}

func judgeRange(name corev1.ResourceName, r *Recommendation, p *vpav1.ContainerResourcePolicy) Verdict {
	// minAllowed lifts the target, but leaves an upper bound above it as it is.
	target := min(r.Target, r.Uncapped)
	maxAllowed := p.MaxAllowed[name]
	switch {
	case r.Upper > r.Target && r.Upper > policy.MaxUpperBoundRatio*target:
		doubt := fmt.Sprintf("the range reaches %s, over %d times the target %s",
			Text(name, r.Upper), policy.MaxUpperBoundRatio, Text(name, target))
		return Verdict{Confidence: Low, Doubt: doubt}
	case r.Capped == MaxAllowed || !maxAllowed.IsZero() && r.Upper >= Units(name, maxAllowed):
		return Verdict{Confidence: Unknown, Doubt: string(MaxAllowed)}
	case r.isFlat() && r.Capped == MinAllowed:
		return Verdict{Confidence: Unknown, Doubt: string(MinAllowed)}
	case r.isFlat():
		doubt := "all three of its figures are " + Text(name, r.Target) + ", which no samples would give"
		return Verdict{Confidence: Low, Doubt: doubt}
	case r.AtFloor:
		return Verdict{Confidence: Unknown, Doubt: "VPA's floor"}
	}
	return Verdict{Confidence: Normal}
}

// isFlat reports whether the status has a range, and that is a single figure.
func (r *Recommendation) isFlat() bool { return r.hasRange && r.Lower == r.Upper }

// isFloor reports whether the target, before any bound, is the least that the recommender gives.
func isFloor(name corev1.ResourceName, r *Recommendation, checkpoint *Checkpoint, containers int) bool {
	podFloor := 25.0
	if name == corev1.ResourceMemory {
		podFloor = 250 * mebibyte
	}
	// The recommender divides the pod's floor among its containers, and one may be missing from the status.
	for sharers := 1; sharers <= containers+1; sharers++ {
		if r.Uncapped == toUnits(name, podFloor/float64(sharers)) {
			return sharers <= containers || r.Lower == r.Target
		}
	}
	// Flags can move the floor. Samples alone always put the lower bound under the target.
	if !r.hasRange || r.Lower != r.Target || r.Capped != "" {
		return false
	}
	if checkpoint != nil {
		sampled := checkpoint.target(name)
		return sampled > 0 && 2*sampled < r.Target
	}
	return r.Target < toUnits(name, podFloor)
}

// withinBounds clamps an amount to the VPA's bounds. Zero stands for unknown, and stays zero.
func (v *VPA) withinBounds(container string, name corev1.ResourceName, amount int64) int64 {
	if amount == 0 {
		return 0
	}
	least, most := Bounds(policy.For(&v.spec, container), name)
	return min(max(amount, least), most)
}
