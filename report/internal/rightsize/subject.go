package rightsize

import (
	"cmp"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// A subject is a workload of the sources, as package decide sees it.
type subject struct {
	*decide.Workload
	source *sources.Workload
	// lacksVPA is true if no VPA matches it, not even ambiguously. It is false for an indirect workload.
	lacksVPA bool
}

const (
	noVPA          = "it has no VPA in view; give it one, add its cluster under a name like its own, or use --patch"
	includeOrPatch = "add its path, and its cluster with --from or --contexts, or change one overlay alone with --patch"
)

func (p *planner) subjectsOf(workloads []*sources.Workload, matched *matcher) (subjects []*subject) {
	rules := newNamespaceRules(p.clusters)
	countByRef := map[finding.Ref]int{}
	for _, w := range workloads {
		countByRef[w.Ref]++
	}
	for _, w := range workloads {
		s := newSubject(w, matched.matches[w])
		if s.Indirect || countByRef[w.Ref] > 1 {
			s.Name = w.Label() + " (" + s.Name + ")"
		}
		s.chooseTemplate()
		s.Frozen = cmp.Or(optOutOf(w), s.Frozen)
		s.Ranges = rules.limitRanges(s)
		p.assumePatch(s)
		s.Prepare()
		s.findHeaps()
		subjects = append(subjects, s)
	}
	return subjects
}

func newSubject(w *sources.Workload, found *match) *subject {
	s := &subject{source: w, Workload: &decide.Workload{
		Name:         w.String(),
		Policy:       w.Config.Rightsize,
		Observations: found.observations,
		Indirect:     w.Load.Indirect,
	}}
	switch {
	case s.Indirect:
		s.Unseen = "it has no evidence in view; " + includeOrPatch
	case found.ambiguity != "":
		s.Unseen = found.ambiguity
	case len(s.Observations) == 0:
		s.Unseen = noVPA
		s.lacksVPA = true
	}
	for _, runner := range w.WithRollouts() {
		s.Scalers = append(s.Scalers, runner.Scalers...)
	}
	return s
}

// chooseTemplate picks the pod template that the VPA sizes. It takes a copy, since assumePatch may change it.
func (s *subject) chooseTemplate() {
	var containers []string
	for _, observation := range s.Observations {
		if observation.VPA != nil && containers == nil {
			containers = observation.VPA.ContainerNames()
		}
	}
	templates := s.source.Templates(containers...)
	template := *templates[0]
	template.Containers = slices.Clone(template.Containers)
	s.Template = &template
	switch {
	case len(containers) == 0:
	case len(templates) > 1:
		s.Frozen = live.AmbiguousTemplates(templates)
	case s.source.LacksTemplate() && template.Containers[0].Name == "":
		s.Frozen = "its spec.resources could be for any of " + sources.JoinNames(containers) + "; edit it by hand"
	}
}

// findHeaps gives each value the largest fixed heap that the sources or a cluster show.
func (s *subject) findHeaps() {
	for _, v := range s.Values {
		v.Heap = s.source.Load.Graph.HeapIn(s.source.Object, s.Template, v.Container.Name)
		for _, observation := range s.Observations {
			if observation.Live != nil && observation.Live.Heap(v.Container.Name).Bytes > v.Heap.Bytes {
				v.Heap = observation.Live.Heap(v.Container.Name)
			}
		}
	}
}

// optOutOf reads the annotation on a workload, or else on the nearest deployer that has it.
func optOutOf(w *sources.Workload) string {
	holders := w.Deployers()
	for _, runner := range slices.Backward(w.WithRollouts()) {
		holders = slices.Insert(holders, 0, runner.Object)
	}
	return decide.OptOut(holders...)
}
