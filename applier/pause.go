package applier

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vpagen/vpagen/applier/internal/execute"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/suggest"
)

// Pause turns a workload's managed VPA Off at once. Apply and the watcher hold it there until Resume.
// The kind may be written as for kubectl: Deployment, deployments.apps or deploy.
func (a *Applier) Pause(ctx context.Context, kind, name string) (Result, error) {
	return a.edit(ctx, kind, name, "Paused", func(v *vpa.VPA) string {
		if !v.IsPaused() {
			v.Annotations[keys.Paused], v.Annotations[keys.ResumeMode] = "true", cmp.Or(v.Mode, vpa.ModeRecreate)
		}
		v.Spec = vpa.SpecWithMode(v.Spec, vpa.ModeOff)
		return "paused, and held at Off until vpactl resume"
	})
}

// Resume ends a pause, and returns the VPA to the mode that was last applied.
func (a *Applier) Resume(ctx context.Context, kind, name string) (Result, error) {
	return a.edit(ctx, kind, name, "Resumed", func(v *vpa.VPA) string {
		mode, wasPaused := v.Annotations[keys.ResumeMode], v.IsPaused()
		delete(v.Annotations, keys.Paused)
		delete(v.Annotations, keys.ResumeMode)
		switch {
		case !wasPaused:
			return "it was not paused"
		case mode == "":
			return "resumed; the next apply sets its mode"
		}
		v.Spec = vpa.SpecWithMode(v.Spec, mode)
		return "resumed in mode " + mode
	})
}

// edit changes each managed VPA of a workload. There are two while a rename is under way.
func (a *Applier) edit(ctx context.Context, kind, name, reason string, change func(*vpa.VPA) (detail string)) (Result, error) {
	result := Result{Warnings: []string{}}
	found, err := a.vpasOf(ctx, kind, name)
	for _, live := range found {
		result.add(a.editOne(ctx, live, reason, change, &result))
	}
	return result, result.verdict(err)
}

func (a *Applier) editOne(ctx context.Context, live *vpa.VPA, reason string, change func(*vpa.VPA) string, result *Result) Change {
	for conflicts := 0; ; conflicts++ {
		edited := *live
		edited.Annotations = map[string]string{}
		maps.Copy(edited.Annotations, live.Annotations)
		outcome := vpaChange(Unchanged, live.Key(), change(&edited))
		if maps.Equal(edited.Annotations, live.Annotations) && len(vpa.CompareSpecs(live.Spec, edited.Spec)) == 0 {
			return outcome
		}
		outcome.Action = Configured
		if _, outcome.Err = execute.Patch(ctx, a.client, live, &edited, cluster.ForReal); outcome.Err == nil {
			if err := (execute.Event{About: execute.Reference(live), Reason: reason, Message: outcome.Detail}).Send(ctx, a.client); err != nil {
				result.warn("the event was not written: %v", err)
			}
		}
		if !apierrors.IsConflict(outcome.Err) || conflicts == execute.MostConflicts {
			return outcome
		}
		if live, outcome.Err = cluster.Get[vpa.VPA](ctx, a.client, execute.Address(live.Key())); outcome.Err != nil {
			return outcome
		}
	}
}

var shortKinds = map[string]string{
	"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset",
	"rc": "replicationcontroller", "cj": "cronjob", "ro": "rollout", "vpa": "verticalpodautoscaler",
}

func isKind(written, kind string) bool {
	written, _, _ = strings.Cut(strings.ToLower(written), ".")
	written, kind = cmp.Or(shortKinds[written], written), strings.ToLower(kind)
	return written == kind || written == kind+"s"
}

func (a *Applier) vpasOf(ctx context.Context, kind, name string) (found []*vpa.VPA, err error) {
	managed, err := cluster.List[*vpa.VPA](ctx, a.client, cluster.VPAs.In(a.namespace), keys.Managed+"=true")
	if err != nil {
		return nil, err
	}
	var targets []string
	for _, v := range managed {
		if isKind(kind, v.TargetRef.Kind) && v.TargetRef.Name == name || isKind(kind, v.Kind) && v.Name == name {
			found = append(found, v)
		}
		targets = append(targets, strings.ToLower(v.TargetRef.Kind)+"/"+v.TargetRef.Name)
	}
	if len(found) > 0 {
		return found, nil
	}
	fix := "check -n, and that the workload opts in"
	if nearest, ok := suggest.Nearest(kind+"/"+name, targets); ok {
		fix = "did you mean " + nearest + "?"
	}
	return nil, fmt.Errorf("no managed VPA in namespace %s targets %s/%s; %s", a.namespace, kind, name, fix)
}
