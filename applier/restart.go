package applier

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
)

const restartTemplate = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`

// restartPatches has, for each kind that can be restarted, the patch that its own tools send.
var restartPatches = map[string]string{
	"Deployment.apps":     restartTemplate,
	"StatefulSet.apps":    restartTemplate,
	"DaemonSet.apps":      restartTemplate,
	"Rollout.argoproj.io": `{"spec":{"restartAt":%q}}`,
}

// needsNewPods reports whether a step set the spec of an Initial-mode VPA, since that mode reaches only new pods.
func needsNewPods(step plan.Step) bool {
	return step.Wanted != nil && step.Action.Writes() && step.Send.Mode == vpa.ModeInitial &&
		(step.Live == nil || len(step.Defaults.Drift(step.Live.Spec, step.Send.Spec)) > 0)
}

// restarts reports whether the run is to restart a step's workload.
func (r *run) restarts(step plan.Step) bool {
	return r.options.Restart && needsNewPods(step) && restartPatches[step.Wanted.Target().GroupKind.String()] != ""
}

// restart restarts each workload that needs new pods and whose VPA is ready. It reports the rest
// as skipped, because the next run will find their VPAs unchanged and restart nothing.
func (r *run) restart(ctx context.Context, steps []plan.Step, ready map[vpa.Key]*vpav1.VerticalPodAutoscaler) {
	const byHand = "not restarted, and no later run will; restart it once its VPA has "
	histories := r.readHistories(ctx, ready)
	for _, step := range steps {
		if !needsNewPods(step) {
			continue
		}
		target := step.Wanted.Target()
		change := Change{Action: Skipped, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name}
		switch v := ready[step.Key]; {
		case !r.restarts(step):
			change.Detail = "this kind has no restart; its next pods get the recommendation"
		case r.options.DryRun:
			change.Action = Restarted // with All, the workload may not exist yet
		case v == nil:
			change.Detail = byHand + "a recommendation"
		case !histories.isSufficient(v):
			change.Detail = byHand + "half a day of history"
		default:
			patch := fmt.Appendf(nil, restartPatches[target.GroupKind.String()], time.Now().UTC().Format(time.RFC3339))
			change.Action, change.Err = Restarted, r.patchWorkload(ctx, step.Wanted, patch)
		}
		r.result.add(change)
	}
}

// histories has each checkpoint, by its namespace and name.
type histories map[vpa.Key]*evidence.Checkpoint

// readHistories skips the checkpoints that cannot be read. For those, isSufficient goes by the recommendation's range.
func (r *run) readHistories(ctx context.Context, ready map[vpa.Key]*vpav1.VerticalPodAutoscaler) histories {
	namespaces := namespaceSet{}
	for key := range ready {
		namespaces[key.Namespace] = true
	}
	checkpoints, _, _ := cluster.ListIn[vpav1.VerticalPodAutoscalerCheckpoint](
		ctx, r.client, cluster.Checkpoints, namespaces.sorted())
	found := histories{}
	for i, c := range checkpoints {
		found[vpa.Key{Namespace: c.Namespace, Name: c.Name}] = &checkpoints[i].Status
	}
	return found
}

// isSufficient reports whether each container's recommendation rests on enough history.
func (h histories) isSufficient(v *vpav1.VerticalPodAutoscaler) bool {
	for _, c := range cmp.Or(v.Status.Recommendation, &vpav1.RecommendedPodResources{}).ContainerRecommendations {
		usage := evidence.OfVPA(v, c, h[vpa.Key{Namespace: v.Namespace, Name: v.Name + "-" + c.ContainerName}])
		for _, name := range kube.Resources {
			if usage.For(name) != nil && evidence.Judge(usage, name, evidence.Rules{}).Confidence != evidence.Normal {
				return false
			}
		}
	}
	return true
}

func (r *run) patchWorkload(ctx context.Context, v *vpa.VPA, patch json.RawMessage) error {
	resource, err := r.client.ResourceFor(ctx, v.TargetKind())
	if err != nil {
		return err
	}
	at := resource.At(v.Namespace, v.TargetRef.Name)
	_, err = cluster.Merge[metav1.PartialObjectMetadata](ctx, r.client, at, patch, cluster.AsOtherManager)
	return err
}
