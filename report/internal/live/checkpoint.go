package live

import (
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Checkpoint is what the recommender has saved of one container's usage.
type Checkpoint struct {
	// History is how long the recommender has had samples.
	History time.Duration
	status  vpav1.VerticalPodAutoscalerCheckpointStatus
}

type checkpointKey struct{ namespace, vpa, container string }

// readCheckpoint returns nil for a malformed checkpoint, which the recommender would not load either.
func readCheckpoint(o *kube.Object, root *yaml.Node) (checkpointKey, *Checkpoint) {
	key := checkpointKey{
		namespace: o.Namespace,
		vpa:       yaml.Text(root, "spec", "vpaObjectName"),
		container: yaml.Text(root, "spec", "containerName"),
	}
	c := &Checkpoint{}
	if yaml.Decode(yaml.Get(root, "status"), &c.status) != nil {
		return key, nil
	}
	c.History = max(0, policy.HistoryOf(&c.status))
	return key, c
}

// isEmpty reports whether the recommender has had no sample.
func (c *Checkpoint) isEmpty() bool { return c.status.TotalSamplesCount <= 0 }

// sinceLastSample returns how long it has gone without a sample, at the time of its last update.
func (c *Checkpoint) sinceLastSample() time.Duration {
	return c.status.LastUpdateTime.Sub(c.status.LastSampleStart.Time)
}

// Percentile returns the usage, in Units, that a share of the samples stays under. It is zero if there are none.
func (c *Checkpoint) Percentile(name corev1.ResourceName, share float64) int64 {
	return toUnits(name, c.percentile(name, share))
}

// target returns what the recommender, with its default flags, would say but for its floor.
func (c *Checkpoint) target(name corev1.ResourceName) int64 {
	const share, margin = 0.9, 1.15
	return toUnits(name, c.percentile(name, share)*margin)
}

// percentile is in millicores or bytes: the end of the first bucket that brings the weight to the share.
func (c *Checkpoint) percentile(name corev1.ResourceName, share float64) float64 {
	const growth, lastBucket = 1.05, 175
	weights, firstSize := c.status.CPUHistogram.BucketWeights, 10.0
	if name == corev1.ResourceMemory {
		weights, firstSize = c.status.MemoryHistogram.BucketWeights, 1e7
	}
	var total, sum float64
	for _, weight := range weights {
		total += float64(weight)
	}
	for _, bucket := range slices.Sorted(maps.Keys(weights)) {
		sum += float64(weights[bucket])
		if sum > 0 && sum >= share*total {
			// Bucket sizes are a geometric series. The 1e-6 keeps a rounding error from losing a whole unit.
			buckets := float64(min(max(bucket, 0), lastBucket) + 1)
			return math.Floor(firstSize*(math.Pow(growth, buckets)-1)/(growth-1) + 1e-6)
		}
	}
	return 0
}

// toUnits converts millicores or bytes to Units. It drops their fractions first, as VPA does.
func toUnits(name corev1.ResourceName, amount float64) int64 {
	if name == corev1.ResourceCPU {
		return int64(amount)
	}
	return (int64(amount) + mebibyte - 1) / mebibyte
}
