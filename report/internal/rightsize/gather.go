package rightsize

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// gather finds the subjects and their places. The paths' own workloads say which files may change,
// and those files say which other builds in the checkout have a say.
func (p *planner) gather() (err error) {
	workloads := p.set.Workloads()
	if p.Patch != "" {
		// An earlier run's patch looks like a workload, when it lies in a folder of plain files.
		workloads = slices.DeleteFunc(workloads, func(w *sources.Workload) bool { return p.isPatch(w.Position.File) })
		p.patchUsers = p.files.Canonical(cmp.Or(kustomize.FileIn(&source.Disk{}, filepath.Dir(p.Patch)), p.Patch))
		p.roots = map[string]bool{}
		for _, w := range workloads {
			p.roots[p.files.Canonical(w.Root)] = true
		}
	}
	matched := p.match(workloads)
	if p.plan.WithoutSource, err = matched.unsourced(); err != nil {
		return err
	}
	p.subjects, p.guesses = p.subjectsOf(workloads, matched), matched.guesses
	if !slices.ContainsFunc(p.subjects, p.wants) {
		return nil
	}
	files := p.filesToChange()
	others := p.set.FindOthers(files)
	if len(others.Loads) > 0 {
		for _, load := range others.Loads {
			workloads = append(workloads, load.Workloads...)
		}
		matched = p.match(workloads)
		p.subjects, p.guesses = p.subjectsOf(workloads, matched), matched.guesses
	}
	isAtStake := func(file string) bool {
		_, found := files[file]
		return found
	}
	concerned := slices.DeleteFunc(slices.Clone(p.subjects), func(s *subject) bool {
		return p.Patch == "" && !p.wants(s) && !slices.ContainsFunc(p.locator.FilesOf(s.source), isAtStake)
	})
	p.probe(concerned)
	for _, s := range concerned {
		p.locate(s, others)
	}
	p.noteStrangers()
	return nil
}

func (p *planner) isPatch(file string) bool {
	return p.files.Canonical(file) == p.files.Canonical(p.Patch)
}

func (p *planner) wants(s *subject) bool {
	return !s.Bystander && slices.ContainsFunc(s.Values, func(v *decide.Value) bool { return p.mayChange(s, v) })
}

// mayChange leaves a chart's heap aside, since only a probe can tell whether that is fixed.
func (p *planner) mayChange(s *subject, v *decide.Value) bool {
	free := *v
	if s.source.Release != nil {
		free.Heap = kube.Heap{}
	}
	return p.deciding().Wants(&free)
}

// filesToChange returns those that a change could go to. One is true if it may hold a chart's values.
func (p *planner) filesToChange() map[string]bool {
	files := map[string]bool{}
	for _, s := range p.subjects {
		if !p.wants(s) {
			continue
		}
		own := p.locator.FilesOf(s.source)
		if p.Patch != "" {
			own = []string{p.patchUsers}
		}
		for _, file := range own {
			files[file] = files[file] || s.source.Deployer != nil
		}
	}
	return files
}

func (p *planner) subjectsOf(workloads []*sources.Workload, matched *matcher) (subjects []*subject) {
	rules, namesakes := newRules(p.clusters), map[finding.Ref]int{}
	for _, w := range workloads {
		namesakes[w.Ref]++
	}
	for _, w := range workloads {
		found := matched.matches[w]
		s := &subject{source: w, Workload: &decide.Workload{
			Name: w.String(), Policy: w.Config.Rightsize, Sightings: found.sightings, Bystander: w.Load.Bystander,
			Unseen: cmp.Or(found.refusal, noVPA),
		}}
		if s.Bystander {
			s.Unseen = "it has no evidence in view; " + includeOrPatch
		}
		if s.Bystander || namesakes[w.Ref] > 1 {
			s.Name = w.Label() + " (" + s.Name + ")"
		}
		for _, runner := range w.Runners() {
			s.Scalers = append(s.Scalers, runner.Scalers...)
		}
		s.chooseTemplate()
		s.Frozen = cmp.Or(optOutOf(w), s.Frozen)
		s.Ranges = rules.ranges(s)
		p.assumePatch(s)
		s.Prepare()
		s.findHeaps()
		subjects = append(subjects, s)
	}
	return subjects
}

const (
	noVPA          = "it has no VPA in view; give it one, add its cluster under a name like its own, or use --patch"
	includeOrPatch = "add its path, and its cluster with --from or --contexts, or change one overlay alone with --patch"
)

// chooseTemplate takes a copy, since a patch may be laid over it.
func (s *subject) chooseTemplate() {
	var containers []string
	for _, sighting := range s.Sightings {
		if sighting.VPA != nil && containers == nil {
			containers = sighting.VPA.ContainerNames()
		}
	}
	templates := s.source.Templates(containers...)
	template := *templates[0]
	template.Containers, s.Template = slices.Clone(template.Containers), &template
	switch {
	case len(containers) == 0:
	case len(templates) > 1:
		s.Frozen = live.AmbiguousTemplates(templates)
	case s.source.IsOperated() && template.Containers[0].Name == "":
		s.Frozen = "its spec.resources could be for any of " + sources.Listed(containers) + "; edit it by hand"
	}
}

// findHeaps takes the larger of what the sources and the clusters show.
func (s *subject) findHeaps() {
	for _, v := range s.Values {
		v.Heap = s.source.Load.Graph.HeapIn(s.source.Object, s.Template, v.Container.Name)
		for _, sighting := range s.Sightings {
			if sighting.Live != nil && sighting.Live.Heap(v.Container.Name).Bytes > v.Heap.Bytes {
				v.Heap = sighting.Live.Heap(v.Container.Name)
			}
		}
	}
}

// optOutOf reads the annotation on a workload, or else on the nearest deployer that has it.
func optOutOf(w *sources.Workload) string {
	holders := w.Deployers()
	for _, runner := range slices.Backward(w.Runners()) {
		holders = slices.Insert(holders, 0, runner.Object)
	}
	return decide.OptOut(holders...)
}
