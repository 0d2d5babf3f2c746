// Package evidence has what is known of a container's usage, whatever its source, and the one judge of it.
// Amounts are in Units.
package evidence

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Source names where evidence comes from.
type Source string

// The sources.
const (
	// FromVPA is a VPA's status, and its checkpoint.
	FromVPA Source = "vpa"
	// FromPrometheus is a Series.
	FromPrometheus Source = "prometheus"
)

// Usage is one container's, in one cluster, by one source.
type Usage struct {
	Source Source
	// Name is the VPA's.
	Name, Container string
	// Each is nil if the source has no figures for it.
	CPU, Memory *Figures
	// History is nil if the source does not say.
	History *History
	// At is the time of the data. It is zero if that is unknown.
	At time.Time
	// Learning is true if the source itself says that it has little history, and Idle if it sees no pod.
	Learning, Idle bool
	// IsOfOtherPods is true if the source has seen pods of the workload's name, and those are not the cluster's.
	IsOfOtherPods bool
	// UnseenPod names one that runs, and has no sample. MissesWork is true if its cpu falls between the samples, and
	// Restarted if it lately was, for a reason that is unknown.
	UnseenPod             string
	MissesWork, Restarted bool
	Health
	// Series is nil if the source has no samples to replay.
	Series *Series
}

// History is how much a source has seen.
type History struct {
	Length     time.Duration
	HasSamples bool
	LastSample time.Time
}

// Health is what the pods show. Those in trouble may use less than they need.
type Health struct {
	OOMKilled, Evicted, Crashing bool
	// KilledAt is the time of the last OOM kill, if that is known.
	KilledAt time.Time
	// Throttled is the share of its periods in which its cpu limit held it back, on the worst recent day.
	Throttled float64
}

// Plus returns the troubles of both.
func (h Health) Plus(other Health) Health {
	return Health{
		h.OOMKilled || other.OOMKilled, h.Evicted || other.Evicted, h.Crashing || other.Crashing,
		later(h.KilledAt, other.KilledAt), max(h.Throttled, other.Throttled),
	}
}

func later(one, other time.Time) time.Time {
	if one.After(other) {
		return one
	}
	return other
}

// Figures are for one resource.
type Figures struct {
	Target, Lower, Upper int64
	HasRange             bool
	// Uncapped is what Target would be without Least and Most. Capped is the one that moved it, if any.
	Uncapped, Least, Most int64
	Capped                Bound
	// AtFloor is true if Uncapped is only the least that the source gives.
	AtFloor bool
	// Sampled is the target by the samples alone. It, the percentiles and Peak are zero if those are not in view.
	Sampled, P50, P90, P99, Peak int64
	// FatalLimit is the largest limit at which it was OOM-killed. No sample shows the usage of that moment.
	FatalLimit int64
}

// Bound names a bound on a recommendation.
type Bound string

// The bounds.
const (
	MinAllowed Bound = "minAllowed"
	MaxAllowed Bound = "maxAllowed"
)

// For returns the figures of cpu or memory, or nil.
func (u Usage) For(name corev1.ResourceName) *Figures {
	if name == corev1.ResourceCPU {
		return u.CPU
	}
	return u.Memory
}

// WithMargin adds to a figure the 15% that VPA adds to its own.
func WithMargin(amount int64) int64 { return (amount*115 + 99) / 100 }

// Need returns what a request should be, before any policy. isFloor is true if that is only the least that the
// source can say, which is no reason to raise.
func (f Figures) Need(name corev1.ResourceName) (amount int64, isFloor bool) {
	amount = f.Uncapped
	if f.AtFloor && f.Sampled > 0 {
		amount = f.Sampled
	}
	isFloor = f.AtFloor && f.Sampled == 0
	if name == corev1.ResourceMemory && WithMargin(f.Highest()) > amount {
		amount, isFloor = WithMargin(f.Highest()), false
	}
	return amount, isFloor || amount <= WithMargin(toUnits(name, firstBucket(name)))
}

// Highest is the most that the container is known to have used.
func (f Figures) Highest() int64 { return max(f.Peak, f.FatalLimit) }

// isFlat reports whether there is a range, and that is a single figure.
func (f Figures) isFlat() bool { return f.HasRange && f.Lower == f.Upper }
