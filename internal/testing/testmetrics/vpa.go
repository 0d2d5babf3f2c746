package testmetrics

import (
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"
)

// Recommender is VPA's own library, for one container, with its default flags but for the floor.
type Recommender struct {
	state *model.AggregateContainerState
	pods  map[string]*model.ContainerState
}

// NewRecommender returns one with no samples.
func NewRecommender() *Recommender {
	return &Recommender{model.NewAggregateContainerState(), map[string]*model.ContainerState{}}
}

// Add takes the samples of each pod in their order.
func (r *Recommender) Add(pod string, at time.Time, millicores, bytes int64) {
	if r.pods[pod] == nil {
		r.pods[pod] = model.NewContainerState(model.Resources{}, r.state)
	}
	for name, amount := range map[model.ResourceName]int64{model.ResourceCPU: millicores, model.ResourceMemory: bytes} {
		r.pods[pod].AddSample(&model.ContainerUsageSample{MeasureStart: at, Usage: model.ResourceAmount(amount),
			Resource: name})
	}
}

// Recommend returns what a VPA's status and its checkpoint would have.
func (r *Recommender) Recommend() (vpav1.RecommendedContainerResources, *vpav1.VerticalPodAutoscalerCheckpointStatus) {
	figures := logic.CreatePodResourceRecommender(logic.RecommendationConfig{
		SafetyMarginFraction: 0.15, ConfidenceIntervalCPU: Day, ConfidenceIntervalMemory: Day,
		TargetCPUPercentile: 0.9, LowerBoundCPUPercentile: 0.5, UpperBoundCPUPercentile: 0.95,
		TargetMemoryPercentile: 0.9, LowerBoundMemoryPercentile: 0.5, UpperBoundMemoryPercentile: 0.95,
	}).GetRecommendedPodResources(model.ContainerNameToAggregateStateMap{"app": r.state})
	format := logic.RecommendationFormat{RoundCPUMillicores: 1, RoundMemoryBytes: 1}
	checkpoint, _ := r.state.SaveToCheckpoint() // it has no way to fail
	return logic.MapToListOfRecommendedContainerResources(figures, format).ContainerRecommendations[0], checkpoint
}
