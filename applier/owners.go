package applier

import (
	"context"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// warnOfOwners names the right target for each VPA whose workload has an owner that can be scaled.
// Only live objects have owners, so a render cannot warn of this.
func (r *applyRun) warnOfOwners(ctx context.Context, steps []plan.Step) {
	listed := map[kube.Key]*workloads{}
	for _, step := range steps {
		if step.Wanted == nil {
			continue
		}
		namespace := step.Key.Namespace
		owners := kube.Owners{
			IsScalable: func(owner finding.Ref) bool { return r.client.IsScalable(ctx, owner) },
			ControllerOf: func(owner finding.Ref) *finding.Ref {
				kind, _ := kube.WellKnown(owner.Kind)
				key := kube.Key{GroupKind: kind.GroupKind(), Namespace: namespace}
				if listed[key] == nil {
					listed[key] = &workloads{namespaces: namespaceSet{namespace: true}}
					_ = listed[key].read(ctx, r.client, kind.GroupVersionKind) // on error, the nearest owner is named
				}
				return listed[key].found[vpa.Key{Namespace: namespace, Name: owner.Name}].Controller
			},
		}
		target := step.Wanted.TargetAsWritten()
		if owner := owners.ScalableOwner(target, r.snapshot.workload(step.Wanted).Controller); owner != nil {
			cause, fix := kube.ExplainOwned(target, *owner)
			r.result.warn("%s: %s; %s", step.Key, cause, fix)
		}
	}
}
