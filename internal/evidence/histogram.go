package evidence

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A histogram is VPA's: a weight for each bucket, whose sizes are a geometric series. Amounts are in millicores or
// bytes.
type histogram struct {
	first   float64
	weights map[int]float64
}

const growth, lastBucket = 1.05, 175

func firstBucket(name corev1.ResourceName) float64 {
	if name == corev1.ResourceCPU {
		return 10
	}
	return 1e7
}

func newHistogram(name corev1.ResourceName) histogram {
	return histogram{firstBucket(name), map[int]float64{}}
}

func (h histogram) add(amount int64, weight float64) {
	h.weights[int(math.Log(float64(amount)*(growth-1)/h.first+1)/math.Log(growth)+1e-9)] += weight
}

// percentile returns the end of the first bucket that brings the weight to a share, or zero if there is none.
func (h histogram) percentile(share float64) int64 {
	var total, sum float64
	buckets := slices.Sorted(maps.Keys(h.weights))
	for _, bucket := range buckets {
		total += h.weights[bucket]
	}
	for _, bucket := range buckets {
		if sum += h.weights[bucket]; sum > 0 && sum >= share*total {
			// The 1e-6 keeps a rounding error from losing a whole unit.
			return int64(h.first*(math.Pow(growth, float64(min(max(bucket, 0), lastBucket)+1))-1)/(growth-1) + 1e-6)
		}
	}
	return 0
}

// estimate is a percentile with VPA's margin, rounded as VPA does.
func (h histogram) estimate(share float64) int64 {
	base := h.percentile(share)
	return base + int64(float64(base)*0.15)
}
