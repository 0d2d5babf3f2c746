package applier

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/applier/internal/objects"
	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
)

// noteNewSelectors compares the selectors of the input's workloads with the live ones, since VPA treats
// a workload with a new selector as a new workload. This reads whole objects, so a plain apply does it only
// for CronJobs, whose selector can change without a recreation.
func (r *applyRun) noteNewSelectors(ctx context.Context) {
	selecting := map[kube.Key]*kube.Workload{}
	namespaces := map[schema.GroupVersionKind]namespaceSet{}
	for _, v := range r.input.wanted {
		w := r.input.graph.Get(v.Target())
		if w == nil || w.Selector() == nil || w.GroupKind() != kube.CronJobKind && !r.options.All && !r.options.DryRun {
			continue
		}
		if namespaces[v.TargetKind()] == nil {
			namespaces[v.TargetKind()] = namespaceSet{}
		}
		selecting[v.Target()] = w
		namespaces[v.TargetKind()][v.Namespace] = true
	}
	for kind, in := range namespaces {
		for _, live := range r.readWorkloads(ctx, kind, in) {
			key := live.Key("")
			if selecting[key] == nil || live.Selector() == nil {
				continue
			}
			from := metav1.FormatLabelSelector(live.Selector())
			to := metav1.FormatLabelSelector(selecting[key].Selector())
			if from != to {
				r.historyWarnings[key] = fmt.Sprintf("the selector of %s changes from %s to %s, so the VPA keeps %s, "+
					"and of those only what the new one matches", key, from, to, plan.KeepsRecentSamples)
			}
		}
	}
}

// readWorkloads ignores errors: its result only feeds warnings, and the plan reports a kind that cannot be listed.
func (r *applyRun) readWorkloads(ctx context.Context, kind schema.GroupVersionKind, in namespaceSet) []*kube.Workload {
	resource, err := r.client.ResourceFor(ctx, kind)
	if err != nil {
		return nil
	}
	items, _, _ := cluster.ListIn[json.RawMessage](ctx, r.client, resource, in.sorted())
	var live []*kube.Object
	for _, item := range items {
		if o, _, err := kube.ReadJSON(item, kind); err == nil {
			live = append(live, o)
		}
	}
	return kube.NewGraph(live, nil, "").Workloads
}

// noteRecreated remembers the workloads that a run recreates.
func (r *applyRun) noteRecreated(changes []objects.Change) {
	for _, c := range changes {
		if key := c.Key(); c.Action == plan.Recreate && r.historyWarnings[key] == "" {
			r.historyWarnings[key] = fmt.Sprintf("%s is recreated; if the recommender sees the gap, the VPA keeps %s",
				key, plan.KeepsRecentSamples)
		}
	}
}

// warnOfHistory warns of the losses of history that the plan cannot see.
func (r *applyRun) warnOfHistory(p *plan.Plan, steps []plan.Step) {
	var missing []string
	for _, step := range steps {
		if step.Wanted == nil {
			continue
		}
		if loss := r.historyWarnings[step.Wanted.Target()]; loss != "" && step.Live != nil {
			r.result.warn("%s: %s", step.Key, loss)
		}
		entry := p.Record[step.Key]
		wasWanted := entry.VPA != nil && !entry.Prune
		if step.Action == plan.Create && wasWanted && p.Workload(step.Wanted).Presence == plan.Present {
			missing = append(missing, step.Key.String())
		}
	}
	if len(missing) == 0 {
		return
	}
	r.result.warn("%s: recorded but missing, as when a workload is recreated or a run is cut short; "+
		"a VPA that was deleted keeps %s", abbreviate(missing), plan.KeepsRecentSamples)
}
