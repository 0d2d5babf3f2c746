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

// A census knows which of an input's workloads have a VPA in it, and what their annotations ask for.
type census struct {
	*input
	graph *kube.Graph
	// handWritten has the input's VPAs that are not managed.
	handWritten map[vpa.Key]bool
}

func newCensus(in *input) *census {
	c := &census{in, kube.NewGraph(kube.Unique(in.objects, in.namespace), nil, in.namespace).Link(), map[vpa.Key]bool{}}
	for _, o := range in.objects {
		if o.VPA != nil && !o.IsManagedVPA() {
			c.handWritten[in.key(o)] = true
		}
	}
	return c
}

// choice returns the profile that a workload's own annotation names, or else its lender's.
func choice(workload *kube.Workload, key string) string {
	_, profile := workload.OptIn(key)
	if profile == "" && workload.Lender != nil {
		_, profile = workload.Lender.OptIn(key)
	}
	return profile
}

func (in *input) key(o *kube.Object) vpa.Key {
	return vpa.Key{Namespace: cmp.Or(o.Namespace, in.namespace), Name: o.Name}
}

// optInKeys returns the annotations that the configs behind some VPAs read.
func optInKeys(vpas []*vpa.VPA) (found []string) {
	for _, v := range vpas {
		if key := v.OptInKey(); !slices.Contains(found, key) {
			found = append(found, key)
		}
	}
	return found
}

// refuseInput holds the refusals that need no cluster.
func (c *census) refuseInput(options Options) error {
	if len(c.objects) == 0 && !options.AllowEmpty {
		return GuardEmpty.refuse(errors.New("the input has no objects, which would prune every VPA; " +
			"check the path or the command before the pipe, or pass --allow-empty"))
	}
	var problems finding.List
	names, targets := map[vpa.Key]*kube.Object{}, map[kube.Key]*kube.Object{}
	for _, o := range c.objects {
		if o.GroupKind() == kube.ConfigMapKind && c.key(o) == (vpa.Key{Namespace: c.namespace, Name: options.Inventory}) {
			problems = append(problems, o.Errorf(o.Position, "the inventory has the same name, and each would overwrite the other").
				WithFix("choose another name with --inventory"))
		}
		if !o.IsManagedVPA() {
			continue
		}
		key, target := c.key(o), kube.KeyOf(c.graph.Namespace(o), o.VPA.Target)
		if other := cmp.Or(names[key], targets[target]); other != nil {
			problems = append(problems, o.Errorf(o.Position, "it has the same name or target as %s at %s", other.Name, other.Position).
				WithFix("render the whole input with vpagen in one run"))
		}
		names[key], targets[target] = o, o
	}
	return GuardCollision.refuse(problems.Err())
}

// refuseUnrendered catches the input that skipped vpagen, as kustomize's does in silence without --enable-exec.
func (c *census) refuseUnrendered(p *plan.Plan) error {
	// The VPAs tell which key the config reads, and which custom kinds it knows.
	known := slices.Concat(c.wanted, p.Record.All())
	annotations, kinds := optInKeys(c.wanted), kube.CustomKinds{}
	if len(annotations) == 0 {
		annotations = append(optInKeys(known), keys.Profile)
	}
	for _, v := range known {
		kinds[v.Target().GroupKind] = kube.DefaultPodTemplate
	}
	var missing finding.List
	for _, o := range c.graph.Workloads {
		if len(o.VPAs) > 0 || len(o.Borrowers) > 0 || !kinds.IsWorkload(o.GroupKind()) || o.Ineligible(kinds) != "" {
			continue
		}
		if i := slices.IndexFunc(annotations, func(key string) bool { return choice(o, key) != "" }); i >= 0 && choice(o, annotations[i]) != keys.ProfileNone {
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

// optedOut reports whether the input itself shows that a recorded VPA's workload no longer wants it.
func (c *census) optedOut(recorded *vpa.VPA) bool {
	workload := c.graph.Get(recorded.Target())
	return workload != nil && recorded.IsDeclinedBy(choice(workload, recorded.OptInKey()))
}

func (c *census) whyUnwanted(recorded *vpa.VPA) string {
	if c.optedOut(recorded) {
		return recorded.Target().String() + " opted out"
	}
	if c.graph.Get(recorded.Target()) != nil {
		return "nothing opts " + recorded.Target().String() + " in any more"
	}
	return "no longer in the input"
}

func (c *census) spare(recorded *vpa.VPA) (plan.Action, string) {
	if c.handWritten[recorded.Key()] {
		return plan.Release, "kept, as the input now has it as a hand-written VPA"
	}
	return plan.Prune, ""
}

// refusePlan holds the refusals that need the record. They come before any write.
func (c *census) refusePlan(p *plan.Plan, options Options) error {
	if err := c.refuseUnrendered(p); err != nil {
		return err
	}
	prunes, unexplained, members, empties := 0, 0, 0, true
	for _, step := range p.Steps {
		// A VPA that cannot join, as when the input is another inventory's, does not keep this one from being emptied.
		if step.Wanted != nil && (step.Action != plan.Fail || p.Record[step.Key].VPA != nil) {
			empties = false
		}
		if p.Record[step.Key].VPA != nil && step.Action != plan.Forget && step.Live != nil {
			members++
		}
		if step.Action == plan.Prune && step.Successor == nil {
			if prunes++; !c.optedOut(p.Record[step.Key].VPA) {
				unexplained++
			}
		}
	}
	switch {
	case empties && unexplained > 0 && !options.AllowEmpty:
		return GuardEmpty.refuse(fmt.Errorf("this would prune all %d of the inventory's VPAs, and the input has none that can join it; "+
			"check that it was rendered and that --inventory is right, or pass --allow-empty", prunes))
	case options.MaxPrune != nil && prunes > *options.MaxPrune:
		return GuardMassPrune.refuse(fmt.Errorf("this would prune %d VPAs, and --max-prune is %d; check that the input is whole, or raise that", prunes, *options.MaxPrune))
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
		if step.Action == plan.Prune && step.Successor == nil && step.Live.Annotations[keys.OptIn] != keys.OptInTarget &&
			r.census.graph.Get(step.Live.Target()) == nil && r.snapshot.workload(step.Live).Presence == plan.Present {
			running = append(running, step.Key.String())
		}
	}
	if len(running) > 0 && slices.ContainsFunc(r.census.graph.Workloads, func(w *kube.Workload) bool { return w.KnownKind }) {
		r.result.warn("%s: pruned, as the input lacks their workloads, which still run; if the input was cut short, apply it whole, and set --max-prune",
			someOf(running))
	}
}
