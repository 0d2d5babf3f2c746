package applier

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
)

// A waiter is the state of one wait for recommendations.
type waiter struct {
	*applyRun
	steps map[vpa.Key]plan.Step
	// pending says for each VPA why it is not ready.
	pending map[vpa.Key]string
	ready   map[vpa.Key]*vpav1.VerticalPodAutoscaler
	// failure is that of the first VPA that will never be ready.
	failure error
}

// wait waits until each VPA that the options ask for has a recommendation, and returns those that do.
// It returns them with an error too, so that one VPA does not cancel the restarts of others.
func (r *applyRun) wait(ctx context.Context, steps []plan.Step) (map[vpa.Key]*vpav1.VerticalPodAutoscaler, error) {
	w := &waiter{
		applyRun: r,
		steps:    map[vpa.Key]plan.Step{},
		pending:  map[vpa.Key]string{},
		ready:    map[vpa.Key]*vpav1.VerticalPodAutoscaler{},
	}
	for _, step := range steps {
		if step.Wanted != nil && step.Action != plan.Fail && (r.options.Wait || r.restarts(step)) {
			w.steps[step.Key] = step
			w.pending[step.Key] = ""
		}
	}
	began := time.Now()
	for pause := 100 * time.Millisecond; len(w.pending) > 0; pause = min(2*pause, 2*time.Second) {
		if err := w.poll(ctx); err != nil || w.isOver() {
			return w.ready, cmp.Or(err, w.failure)
		}
		if r.options.Timeout > 0 && time.Since(began) >= r.options.Timeout {
			return w.ready, cmp.Or(w.failure, w.timeoutError())
		}
		if pause < 200*time.Millisecond {
			r.waiting(fmt.Sprintf("recommendations (%d to come)", len(w.pending)))
		}
		if err := cluster.Sleep(ctx, pause); err != nil {
			return w.ready, err
		}
	}
	return w.ready, nil
}

func (w *waiter) timeoutError() error {
	first := slices.MinFunc(slices.Collect(maps.Keys(w.pending)), vpa.CompareKeys)
	return fmt.Errorf("after %s, %d of the VPAs have no recommendation, such as %s: %s; "+
		"check that VPA's recommender and the pods run, or raise --timeout",
		w.options.Timeout, len(w.pending), first, w.pending[first])
}

// isOver reports whether nothing is left to wait for. After a failure, only restarts are still awaited.
func (w *waiter) isOver() bool {
	for key := range w.pending {
		if w.failure == nil || w.restarts(w.steps[key]) {
			return false
		}
	}
	return true
}

func (w *waiter) poll(ctx context.Context) error {
	namespaces := namespaceSet{}
	for key := range w.pending {
		namespaces[key.Namespace] = true
		w.pending[key] = "it no longer exists" // unless the list has it
	}
	vpas, err := listAll[*vpav1.VerticalPodAutoscaler](ctx, w.client, cluster.VPAs, namespaces)
	for _, v := range vpas {
		key := vpa.Key{Namespace: v.Namespace, Name: v.Name}
		if w.pending[key] == "" {
			continue
		}
		switch reason, refusal := whyNotReady(v); {
		case reason == "":
			w.ready[key] = v
			delete(w.pending, key)
		case refusal != nil && !w.isStale(refusal, w.steps[key].Wanted):
			w.failure = cmp.Or(w.failure, fmt.Errorf("%s: %s; correct the VPA or create its workload", key, reason))
			delete(w.pending, key)
		default:
			w.pending[key] = reason
		}
	}
	return err
}

// isStale reports whether the recommender refused a VPA before it had seen the workload that is there now.
// The recommender gives the cause only in the condition's message.
func (w *waiter) isStale(refusal *vpav1.VerticalPodAutoscalerCondition, wanted *vpa.VPA) bool {
	if strings.Contains(refusal.Message, "does not exist") {
		return w.snapshot.workload(wanted).Presence == plan.Present
	}
	if !w.created[wanted.Target()] {
		return false
	}
	return strings.Contains(refusal.Message, "not found") || refusal.LastTransitionTime.Time.Before(w.began)
}

// whyNotReady returns "" for a VPA with a recommendation. The condition is set if the recommender refuses it.
func whyNotReady(v *vpav1.VerticalPodAutoscaler) (string, *vpav1.VerticalPodAutoscalerCondition) {
	reason := "the recommender has not reported on it"
	if seen := v.Status.ObservedGeneration; seen != nil && *seen < v.Generation {
		return reason, nil
	}
	provided := v.Status.Recommendation != nil && len(v.Status.Recommendation.ContainerRecommendations) > 0
	for _, condition := range v.Status.Conditions {
		switch holds := condition.Status == corev1.ConditionTrue; {
		case holds && condition.Type == vpav1.ConfigUnsupported:
			return "VPA reports ConfigUnsupported: " + condition.Message, &condition
		case holds && condition.Type == vpav1.RecommendationProvided:
			provided = true
		case holds && condition.Type == vpav1.NoPodsMatched:
			reason = "no pods match it"
		}
	}
	if provided {
		return "", nil
	}
	return reason, nil
}
