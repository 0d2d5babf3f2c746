package testcluster

import (
	"math"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// Usage is a made-up history of one container.
type Usage struct {
	VPA, Container string
	// Millicores and Mebibytes are the 90th percentiles. VPA recommends about a fifth more.
	Millicores, Mebibytes float64
	// History is how long the container was watched. Zero means eight days.
	History time.Duration
}

// Seed stores checkpoints, from which the recommender needs neither pods nor metrics.
func (c *Cluster) Seed(t testing.TB, namespace string, usages ...Usage) {
	t.Helper()
	const firstCPUBucket, firstMemoryBucket = 10, 1e7 // millicores and bytes
	now := metav1.Now()
	for _, usage := range usages {
		if usage.History == 0 {
			usage.History = 8 * 24 * time.Hour
		}
		checkpoint := &vpav1.VerticalPodAutoscalerCheckpoint{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: usage.VPA + "-" + usage.Container},
			Spec: vpav1.VerticalPodAutoscalerCheckpointSpec{
				VPAObjectName: usage.VPA,
				ContainerName: usage.Container,
			},
			Status: vpav1.VerticalPodAutoscalerCheckpointStatus{
				Version:           "v3",
				LastUpdateTime:    now,
				FirstSampleStart:  metav1.NewTime(now.Add(-usage.History)),
				LastSampleStart:   now,
				TotalSamplesCount: int(usage.History.Minutes()),
				CPUHistogram:      histogram(usage.Millicores/firstCPUBucket, now),
				MemoryHistogram:   histogram(usage.Mebibytes*(1<<20)/firstMemoryBucket, now),
			},
		}
		if err := c.Client.Create(t.Context(), checkpoint); err != nil {
			t.Fatal(err)
		}
	}
}

// histogram spreads samples around a 90th percentile, which is given in widths of the first bucket.
func histogram(percentile float64, now metav1.Time) vpav1.HistogramCheckpoint {
	const growth = 0.05
	bucket := func(share float64) int { return int(math.Log1p(share*percentile*growth) / math.Log1p(growth)) }
	weights := map[int]uint32{}
	weights[bucket(0.7)] += 6000
	weights[bucket(1)] += 3300
	weights[bucket(1.15)] += 700
	return vpav1.HistogramCheckpoint{ReferenceTimestamp: now, TotalWeight: 1000, BucketWeights: weights}
}

// Recommend runs VPA's own recommender on one namespace, or on all, until the test ends. It
// reads checkpoints only as it starts, and only those of the VPAs that exist by then.
func (c *Cluster) Recommend(t testing.TB, namespace string, flags ...string) *Loop {
	t.Helper()
	flags = append(flags, "--vpa-object-namespace", namespace, "--recommender-interval", "1s")
	return c.startLoop(t, "recommender", flags)
}
