package rightsize

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// gather finds the subjects and their places. The paths' own workloads determine which files may change.
// Other builds in the checkout that read those files then become subjects too, since an edit would reach them.
func (p *planner) gather() (err error) {
	workloads := p.set.Workloads()
	if p.Patch != "" {
		// An earlier run's patch looks like a workload, when it lies in a folder of plain files.
		workloads = slices.DeleteFunc(workloads, func(w *sources.Workload) bool { return p.isPatch(w.Position.File) })
		kustomization := kustomize.FileIn(&source.Disk{}, filepath.Dir(p.Patch))
		p.patchOwner = p.files.Canonical(cmp.Or(kustomization, p.Patch))
		p.roots = map[string]bool{}
		for _, w := range workloads {
			p.roots[p.files.Canonical(w.Root)] = true
		}
	}
	matched := p.match(workloads)
	p.plan.WithoutSource, err = matched.countWithoutSource()
	if err != nil {
		return err
	}
	p.subjects = p.subjectsOf(workloads, matched)
	p.guesses = matched.guesses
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
		p.subjects = p.subjectsOf(workloads, matched)
		p.guesses = matched.guesses
	}
	mayBeEdited := func(file string) bool {
		_, found := files[file]
		return found
	}
	affected := slices.DeleteFunc(slices.Clone(p.subjects), func(s *subject) bool {
		return p.Patch == "" && !p.wants(s) && !slices.ContainsFunc(p.locator.FilesOf(s.source), mayBeEdited)
	})
	p.probe(affected)
	for _, s := range affected {
		p.locate(s, others)
	}
	p.noteOtherUsers()
	return nil
}

func (p *planner) isPatch(file string) bool {
	return p.files.Canonical(file) == p.files.Canonical(p.Patch)
}

func (p *planner) wants(s *subject) bool {
	return !s.Indirect && slices.ContainsFunc(s.Values, func(v *decide.Value) bool { return p.mayChange(s, v) })
}

// mayChange reports whether a value has evidence for a change. It ignores the heap of a chart's workload,
// since only a probe can tell whether that heap is fixed.
func (p *planner) mayChange(s *subject, v *decide.Value) bool {
	value := *v
	if s.source.Release != nil {
		value.Heap = kube.Heap{}
	}
	return p.decideOptions().Wants(&value)
}

// filesToChange returns the files that a change could go to. A file maps to true if it may hold a chart's values.
func (p *planner) filesToChange() map[string]bool {
	files := map[string]bool{}
	for _, s := range p.subjects {
		if !p.wants(s) {
			continue
		}
		own := p.locator.FilesOf(s.source)
		if p.Patch != "" {
			own = []string{p.patchOwner}
		}
		for _, file := range own {
			files[file] = files[file] || s.source.Deployer != nil
		}
	}
	return files
}
