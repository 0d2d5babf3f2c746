package policy

import (
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// ShortHistory is the least that a recommendation is trusted on.
const ShortHistory = 12 * time.Hour

// WidestRange is how many times the target an upper bound may be. VPA's recommender never sets
// LowConfidence, but multiplies the upper bound by 1 + 1/days of history, which is this after ShortHistory.
const WidestRange = 3

// HistoryOf returns how much a checkpoint holds, as the recommender counts it: a sample stands for a minute.
func HistoryOf(status *vpav1.VerticalPodAutoscalerCheckpointStatus) time.Duration {
	return min(status.LastSampleStart.Sub(status.FirstSampleStart.Time), time.Duration(status.TotalSamplesCount)*time.Minute)
}
