package applier

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// validateInput runs the guards that need no cluster.
func (in *indexedInput) validateInput(options Options) error {
	if len(in.objects) == 0 && !options.AllowEmpty {
		return GuardEmpty.refuse(errors.New("the input has no objects, which would prune every VPA; " +
			"check the path or the command before the pipe, or pass --allow-empty"))
	}
	var problems finding.List
	inventoryKey := vpa.Key{Namespace: in.namespace, Name: options.Inventory}
	names, targets := map[vpa.Key]*kube.Object{}, map[kube.Key]*kube.Object{}
	for _, o := range in.objects {
		if o.GroupKind() == kube.ConfigMapKind && in.key(o) == inventoryKey {
			problem := o.Errorf(o.Position, "the inventory has the same name, and each would overwrite the other")
			problems = append(problems, problem.WithFix("choose another name with --inventory"))
		}
		if !o.IsManagedVPA() {
			continue
		}
		key, target := in.key(o), kube.KeyOf(in.graph.Namespace(o), o.VPA.Target)
		if other := cmp.Or(names[key], targets[target]); other != nil {
			problem := o.Errorf(o.Position, "it has the same name or target as %s at %s", other.Name, other.Position)
			problems = append(problems, problem.WithFix("render the whole input with vpagen in one run"))
		}
		names[key], targets[target] = o, o
	}
	return GuardCollision.refuse(problems.Err())
}

// validateRendered refuses an input that skipped vpagen. Without --enable-exec, kustomize skips it silently.
func (in *indexedInput) validateRendered(p *plan.Plan) error {
	// The VPAs tell which key the config reads, and which custom kinds it knows.
	known := slices.Concat(in.wanted, p.Record.All())
	annotations := optInKeys(in.wanted)
	if len(annotations) == 0 {
		annotations = append(optInKeys(known), keys.Profile)
	}
	kinds := kube.CustomKinds{}
	for _, v := range known {
		kinds[v.Target().GroupKind] = kube.DefaultPodTemplate
	}
	var missing finding.List
	for _, o := range in.graph.Workloads {
		if len(o.VPAs) > 0 || len(o.Rollouts) > 0 || !kinds.IsWorkload(o.GroupKind()) || o.WhyIneligible(kinds) != "" {
			continue
		}
		if optsIn(o, annotations) {
			missing = append(missing, o.Errorf(o.Position, "it opts in but has no VPA, so the input was not rendered").
				WithFix("pipe it through vpagen, or give kustomize both --enable-alpha-plugins and --enable-exec"))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	first := missing.Sorted()[0]
	if len(missing) > 1 {
		first.Message += fmt.Sprintf(" (%d more workloads lack theirs)", len(missing)-1)
	}
	return GuardUnrendered.refuse(first)
}

// validatePlan runs the guards that need the record. They come before any write.
func (in *indexedInput) validatePlan(p *plan.Plan, options Options) error {
	if err := in.validateRendered(p); err != nil {
		return err
	}
	var prunes, unexplained, members int
	empties := true
	for _, step := range p.Steps {
		recorded := p.Record[step.Key].VPA
		// A VPA that cannot join, as when the input is another inventory's, does not keep this one from being emptied.
		if step.Wanted != nil && (step.Action != plan.Fail || recorded != nil) {
			empties = false
		}
		if recorded != nil && step.Action != plan.Forget && step.Live != nil {
			members++
		}
		if step.Action == plan.Prune && step.Successor == nil {
			prunes++
			if !in.optedOut(recorded) {
				unexplained++
			}
		}
	}
	switch {
	case empties && unexplained > 0 && !options.AllowEmpty:
		return GuardEmpty.refuse(fmt.Errorf("this would prune all %d of the inventory's VPAs, "+
			"and the input has none that can join it; "+
			"check that it was rendered and that --inventory is right, or pass --allow-empty", prunes))
	case options.MaxPrune != nil && prunes > *options.MaxPrune:
		return GuardMassPrune.refuse(fmt.Errorf("this would prune %d VPAs, and --max-prune is %d; "+
			"check that the input is whole, or raise that", prunes, *options.MaxPrune))
	case plan.IsMassPrune(prunes, members) && !options.AllowMassPrune:
		return GuardMassPrune.refuse(fmt.Errorf("this would prune %d of the inventory's %d VPAs; "+
			"check that the input is whole and that --inventory is right, or pass --allow-mass-prune", prunes, members))
	}
	return nil
}

// warnOfMissingWorkloads names the pruned VPAs whose workloads have left the input, but not the cluster.
// An input of VPAs alone cannot tell, and a target's workload is never in it.
func (r *applyRun) warnOfMissingWorkloads(steps []plan.Step) {
	var running []string
	for _, step := range steps {
		if step.Action != plan.Prune || step.Successor != nil || step.Live.Annotations[keys.OptIn] == keys.OptInTarget {
			continue
		}
		inInput := r.input.graph.Get(step.Live.Target()) != nil
		if !inInput && r.snapshot.workload(step.Live).Presence == plan.Present {
			running = append(running, step.Key.String())
		}
	}
	hasKnownKind := func(w *kube.Workload) bool { return w.KnownKind }
	if len(running) > 0 && slices.ContainsFunc(r.input.graph.Workloads, hasKnownKind) {
		r.result.warn("%s: pruned, as the input lacks their workloads, which still run; "+
			"if the input was cut short, apply it whole, and set --max-prune", abbreviate(running))
	}
}
