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

// Pause turns a workload's managed VPA Off at once, and stops its startupBoost. Apply, the watcher and a Flux
// Kustomization leave it so until Resume. Argo CD and Helm do not, and the result then warns of that.
// The kind may be written as for kubectl: Deployment, deployments.apps or deploy.
func (a *Applier) Pause(ctx context.Context, kind, name string) (Result, error) {
	return a.edit(ctx, kind, name, "Paused", pause)
}

// Resume ends a pause, and returns the VPA to the mode that was last applied, unless another tool has set one since.
func (a *Applier) Resume(ctx context.Context, kind, name string) (Result, error) {
	return a.edit(ctx, kind, name, "Resumed", resume)
}

// An editFunc changes a copy of a VPA, and says what it did. The warning may be empty.
type editFunc func(*vpa.VPA) (detail, warning string)

func pause(v *vpa.VPA) (detail, warning string) {
	// A VPA that was marked by hand has no mode to resume yet, and its boost still acts.
	if !v.IsPaused() || v.HasBoost() && v.Annotations[keys.ResumeMode] == "" {
		v.Pause()
	}
	if tool, when := undoesPause(v); tool != "" {
		warning = fmt.Sprintf("the pause will not last: %s deploys this VPA, and undoes it %s; in Git, %s",
			tool, when, lastingPause(v))
		return "turned Off, until " + tool + " sets it back", warning
	}
	if !isDeployedByFlux(v) {
		return "paused, and held at Off until vpactl resume", ""
	}
	if v.Annotations[keys.FluxReconcile] != "disabled" {
		v.Annotations[keys.FluxReconcile] = "disabled"
		v.Annotations[keys.PausedFlux] = "true"
	}
	return "paused, and held at Off until vpactl resume; Flux neither updates nor prunes it till then", ""
}

func resume(v *vpa.VPA) (detail, warning string) {
	defer v.ForgetPause()
	tool, _ := undoesPause(v)
	setByOthers := v.Mode != vpa.ModeOff || v.Managers.OthersOwnMode || tool != "" && v.IsLastAppliedOff()
	switch mode := v.Annotations[keys.ResumeMode]; {
	case !v.WantsPause():
		return "it was not paused", ""
	case mode == "":
		return "resumed; the next apply sets its mode", ""
	case mode != v.Mode && setByOthers:
		return "resumed; another tool has set mode " + v.Mode + ", and that stays", ""
	case v.Mode == vpa.ModeOff:
		v.Spec = v.Resumed()
		if tool == helmTool && !v.Managers.OthersApply {
			warning = "Helm 3 leaves no trace of setting a mode that is there already; " +
				"if the release now says Off, upgrade it again"
		}
	}
	if v.Annotations[keys.ResumeSpec] != "" && !v.HasBoost() {
		warning = "its spec has changed since the pause, so its startupBoost comes back only with the next apply"
	}
	return "resumed in mode " + v.Annotations[keys.ResumeMode], warning
}

// edit changes each managed VPA of a workload. There are two while a rename is under way.
func (a *Applier) edit(ctx context.Context, kind, name, reason string, change editFunc) (Result, error) {
	ctx, warnings := collectServerWarnings(ctx)
	result := Result{Warnings: []string{}}
	found, err := a.vpasOf(ctx, kind, name)
	for _, live := range found {
		outcome, warning := a.editOne(ctx, live, change)
		result.add(outcome)
		if outcome.Err != nil {
			continue
		}
		if warning != "" {
			result.warn("%s: %s", live.Key(), warning)
		}
		if outcome.Action == Configured {
			event := execute.Event{About: execute.Reference(live), Reason: reason, Message: outcome.Detail}
			if err := event.Send(ctx, a.client); err != nil {
				result.warn("the event was not written: %v", err)
			}
		}
	}
	warnings.addTo(&result)
	return result, result.finalError(err)
}

func (a *Applier) editOne(ctx context.Context, live *vpa.VPA, change editFunc) (_ Change, warning string) {
	for conflicts := 0; ; conflicts++ {
		edited := *live
		edited.Annotations = map[string]string{}
		maps.Copy(edited.Annotations, live.Annotations)
		detail, warning := change(&edited)
		outcome := vpaChange(Unchanged, live.Key(), detail)
		if !maps.Equal(edited.Annotations, live.Annotations) || len(vpa.CompareSpecs(live.Spec, edited.Spec)) > 0 {
			outcome.Action = Configured
			outcome.Err = execute.Patch(ctx, a.client, live, &edited, cluster.ForReal)
		}
		if outcome.Err == nil && !staysOurs(&edited) {
			if err := execute.Disown(ctx, a.client, live.Key()); err != nil {
				outcome.Err = fmt.Errorf("%s, but its fields were not given back: %w; run this again", detail, err)
			}
		}
		if !apierrors.IsConflict(outcome.Err) || conflicts == execute.MaxConflicts {
			return outcome, warning
		}
		live, outcome.Err = cluster.Get[vpa.VPA](ctx, a.client, execute.Address(live.Key()))
		if outcome.Err != nil {
			return outcome, ""
		}
	}
}

var shortKinds = map[string]string{
	"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset",
	"rc": "replicationcontroller", "cj": "cronjob", "ro": "rollout", "vpa": "verticalpodautoscaler",
}

func isKind(written, kind string) bool {
	written, _, _ = strings.Cut(strings.ToLower(written), ".")
	written = cmp.Or(shortKinds[written], written)
	kind = strings.ToLower(kind)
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
