package applier

import (
	"cmp"
	"slices"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// An indexedInput knows which of an input's workloads have a VPA in it, and what their annotations ask for.
type indexedInput struct {
	*input
	graph *kube.Graph
	// handWritten has the input's VPAs that are not managed.
	handWritten map[vpa.Key]bool
}

func indexInput(in *input) *indexedInput {
	handWritten := map[vpa.Key]bool{}
	for _, o := range in.objects {
		if o.VPA != nil && !o.IsManagedVPA() {
			handWritten[in.key(o)] = true
		}
	}
	graph := kube.NewGraph(kube.Unique(in.objects, in.namespace), nil, in.namespace).Link()
	return &indexedInput{input: in, graph: graph, handWritten: handWritten}
}

// requestedProfile returns the profile that a workload's annotation names. A Rollout that names none
// takes that of the workload it refers to.
func requestedProfile(workload *kube.Workload, key string) string {
	_, profile := workload.OptIn(key)
	if profile == "" && workload.TemplateSource != nil {
		_, profile = workload.TemplateSource.OptIn(key)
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

// optsIn reports whether the first of the annotations that a workload has asks for a VPA.
func optsIn(workload *kube.Workload, annotations []string) bool {
	for _, key := range annotations {
		if profile := requestedProfile(workload, key); profile != "" {
			return profile != keys.ProfileNone
		}
	}
	return false
}

// optedOut reports whether the input itself shows that a recorded VPA's workload no longer wants it.
func (in *indexedInput) optedOut(recorded *vpa.VPA) bool {
	workload := in.graph.Get(recorded.Target())
	return workload != nil && recorded.IsDeclinedBy(requestedProfile(workload, recorded.OptInKey()))
}

func (in *indexedInput) whyUnwanted(recorded *vpa.VPA) string {
	if in.optedOut(recorded) {
		return recorded.Target().String() + " opted out"
	}
	if in.graph.Get(recorded.Target()) != nil {
		return "nothing opts " + recorded.Target().String() + " in any more"
	}
	return "no longer in the input"
}

func (in *indexedInput) spare(recorded *vpa.VPA) (plan.Action, string) {
	if in.handWritten[recorded.Key()] {
		return plan.Release, "kept, as the input now has it as a hand-written VPA"
	}
	return plan.Prune, ""
}
