package rightsize

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

func (p *planner) readPatch() error {
	if p.Patch == "" {
		return nil
	}
	text, err := p.files.Text(p.Patch)
	if err != nil {
		return finding.From(err)[0].WithFix("give --patch the name of a file")
	}
	p.patch, err = locate.ReadPatch(p.Patch, text)
	return err
}

func (p *planner) isPatch(file string) bool {
	return p.Patch != "" && p.files.Canonical(file) == p.files.Canonical(p.Patch)
}

// withPatch lays an earlier run's patch over a template, in case that was built without it.
func (p *planner) withPatch(s *subject) *kube.Template {
	if p.patch == nil || !s.isAsked {
		return s.template
	}
	earlier := p.patch.Earlier(locate.PatchTarget(s.Workload), s.template.Path)
	origin := cmp.Or(locate.Patched(s.Workload).Origin, &kube.Origin{})
	if earlier == nil || slices.ContainsFunc(origin.Patches, func(o *kube.Object) bool {
		return p.isPatch(o.Position.File)
	}) {
		return s.template
	}
	if origin.Step != nil {
		p.plan.warn(finding.Finding{
			Position: finding.Position{File: p.Patch},
			Message:  "the build does not use this patch", Fix: "list it under patches in the kustomization",
		})
	}
	template := s.template.Clone()
	for f := range figuresOf(earlier.AllContainers()...) {
		if c, amount := template.Container(f.Container), amountOf(earlier, f); c != nil && amount != "" {
			c.In(f.Section).Set(f.Resource, amount)
		}
	}
	return template
}

// kustomizationOf returns the kustomization that is to list the patch for a subject: the one beside the patch if the
// build has it, or else the outermost. It returns "" for what no kustomization builds.
func (p *planner) kustomizationOf(s *subject) (file string) {
	for step := range locate.Patched(s.Workload).Chain() {
		if step.Deployer != nil {
			break
		}
		if step.Kind == kustomize.Kind {
			file = step.Position.File
			if p.files.Canonical(filepath.Dir(file)) == p.files.Canonical(filepath.Dir(p.Patch)) {
				break
			}
		}
	}
	return file
}

// overlayOfPatch returns the nearest kustomization that the patch is in or below, short of a folder that has its owner
// too.
func (p *planner) overlayOfPatch(owner string) string {
	for i, folder := range source.FoldersAbove(p.Patch) {
		if i > 0 && source.Contains(folder, owner) {
			break
		}
		if file := kustomize.FileIn(&source.Disk{}, folder); file != "" {
			return file
		}
	}
	return ""
}

func (p *planner) inPatch(s *subject, f decide.Figure) *locate.Location {
	owner := p.kustomizationOf(s)
	beside := p.overlayOfPatch(owner)
	if beside != "" && owner != "" && p.files.Canonical(beside) != p.files.Canonical(owner) {
		return &locate.Location{Obstacle: decide.Reason{Code: decide.Refused, Detail: "the patch is in another overlay",
			Fix: "write one for each"}}
	}
	at := p.locator.InPatch(p.Patch, s.figure(f))
	if reader := p.checkout.Unseen(owner); reader != "" && owner != "" {
		at.Obstacle = cmp.Or(at.Obstacle, decide.Reason{Code: decide.UnseenReader, Who: reader, Detail: owner})
	}
	return at
}

func (p *planner) draftPatch(amounts map[decide.Place]string) (change.Set, error) {
	set, _ := p.files.Draft(nil) // it has no setting to fail on
	old, _ := p.files.Text(p.Patch)
	patch, _ := locate.ReadPatch(p.Patch, old) // readPatch has checked both
	for _, number := range slices.Sorted(maps.Keys(amounts)) {
		s, f := p.places[number].subject, p.places[number].figure
		patch.Set(locate.PatchTarget(s.Workload), s.template, f.Container, f.Section, string(f.Resource),
			amounts[number])
	}
	// Do this even with no change: the HelmRelease's own post-renderers may no longer match the patch's copy.
	for _, s := range p.subjects {
		if others, known := p.locator.PostRenderers(p.Patch, s.Workload); known && s.isAsked && s.Release != nil {
			if err := patch.PostRender(locate.PatchTarget(s.Workload).Release, others); err != nil {
				return set, err
			}
		}
	}
	text, err := patch.Text(" List it under patches in the kustomization.")
	if text != nil {
		set.Put(p.Patch, text)
	}
	return set, err
}

// asBuilt returns what a build sees of a set once the user has listed the patch. A patch for what no kustomization
// builds is in no build.
func (p *planner) asBuilt(set change.Set, amounts map[decide.Place]string) source.Drafts {
	if p.patch == nil {
		return set.Drafts
	}
	drafts, patch := source.Drafts{}, p.files.Canonical(p.Patch)
	for number := range amounts {
		owner := p.kustomizationOf(p.places[number].subject)
		if owner == "" || drafts[p.files.Canonical(owner)] != nil {
			continue
		}
		drafts[patch], _ = set.Text(p.Patch)
		text, _ := p.files.Text(owner) // it has been built
		if !slices.Contains(kustomize.OutlineOf(&source.Disk{}, owner).Reads, patch) {
			root, _ := yaml.ParseOne(owner, text)
			name, _ := filepath.Rel(filepath.Dir(p.files.Canonical(owner)), patch) // both are absolute
			entry := yaml.Map()
			yaml.Set(entry, "path", yaml.String(name))
			yaml.Set(root, "patches", yaml.Sequence(append(yaml.Elements(root, "patches"), entry)...))
			text, _ = yaml.Encode(root)
		}
		drafts[p.files.Canonical(owner)] = text
	}
	return drafts
}
