package rightsize

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
)

// assumePatch lays the patch over a workload that was built without it. Otherwise a
// recommendation that returns to the source's value would leave the patch's in force.
func (p *planner) assumePatch(s *subject) {
	if p.patch == nil || s.Indirect {
		return
	}
	earlier := p.patch.Earlier(locate.PatchTarget(s.source), s.Template.Path)
	if earlier == nil {
		return
	}
	if origin := locate.Patched(s.source).Origin; origin != nil {
		if slices.ContainsFunc(origin.Patches, func(o *kube.Object) bool { return p.isPatch(o.Position.File) }) {
			return
		}
		p.plan.warn(finding.Finding{
			Position: finding.Position{File: p.Patch},
			Message:  "the build does not use this patch",
			Fix:      "list it under patches in the kustomization",
		})
	}
	for i, c := range s.Template.Containers {
		entry := earlier.Container(c.Name)
		if entry == nil {
			continue
		}
		for _, section := range kube.Sections {
			for _, name := range kube.Resources {
				if amount := entry.In(section).Text(name); amount != "" {
					s.Template.Containers[i].In(section).Set(name, amount)
				}
			}
		}
	}
}

func (p *planner) draftPatch() ([]edit.Draft, error) {
	for c := range p.changes(p.subjects...) {
		w := c.subject.source
		target := locate.PatchTarget(w)
		p.patch.Set(target, c.subject.Template, c.value.Container.Name, c.section, string(c.value.Resource), c.text())
		if w.Origin != nil && w.Origin.Written == nil && w.Release == nil {
			p.plan.warn(finding.Finding{
				Object:   w.Ref,
				Position: finding.Position{File: p.Patch},
				Message:  "the patch uses the built name, as no file here defines it",
				Fix:      "if kustomize finds no such target, take off the overlay's own prefix and namespace",
			})
		}
	}
	// Do this even with no change: the HelmRelease's own post-renderers may no longer match the patch's copy.
	for _, group := range byRelease(p.subjects) {
		w := group[0].source
		if others, known := p.locator.PostRenderers(p.Patch, w); known && !group[0].Indirect {
			if err := p.patch.PostRender(locate.PatchTarget(w).Release, others); err != nil {
				return nil, err
			}
		}
	}
	return p.patch.Draft()
}
