package policy

import (
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// MinHistory is the least history on which a recommendation is trusted.
const MinHistory = 12 * time.Hour

// MaxUpperBoundRatio is the largest trusted ratio of an upper bound to its target. VPA's recommender never sets
// LowConfidence, but multiplies the upper bound by 1 + 1/days of history, which is 3 after MinHistory.
const MaxUpperBoundRatio = 3

// HistoryOf returns how much a checkpoint holds, as the recommender counts it: a sample stands for a minute.
func HistoryOf(status *vpav1.VerticalPodAutoscalerCheckpointStatus) time.Duration {
	span := status.LastSampleStart.Sub(status.FirstSampleStart.Time)
	return min(span, time.Duration(status.TotalSamplesCount)*time.Minute)
}
