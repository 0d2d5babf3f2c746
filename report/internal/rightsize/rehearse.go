package rightsize

import (
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// rehearse builds the kustomizations with the drafts, since patches and replacements
// can hide an edit or spread it. It takes back the changes that do not come
// through, and reports whether there were none.
func (p *planner) rehearse(matches []*match, files []*sourceFile) (settled bool, err error) {
	if len(files) == 0 || len(p.sources.input.Builds) == 0 {
		return true, nil
	}
	rebuilt, err := p.sources.rebuild(files)
	if err != nil {
		return false, fmt.Errorf("with the edits the sources no longer build, so nothing was written: %w", err)
	}
	settled = true
	matchOf := map[*workload]*match{}
	for _, m := range matches {
		matchOf[m.workload] = m
		for _, d := range m.changes() {
			if got := rebuilt[m.workload]; got != nil && !d.holdsIn(got.Container(d.container.Name)) {
				d.giveUp(errOverridden.Error(), byHand)
				settled = false
			}
		}
	}
	if !settled {
		return false, nil
	}
	for _, w := range p.sources.workloads {
		switch got, m := rebuilt[w], matchOf[w]; {
		case got == nil:
		case m == nil && !slices.Equal(got.Containers, w.template.Containers):
			if broken := harm(w.template, got); broken != "" {
				return false, w.Errorf(w.Position, "it is built from an edited value, and %s", broken).WithFix("use --patch; nothing was written")
			}
			p.plan.warn(finding.Finding{Object: w.Ref, Position: w.Position, Message: "it is built from an edited value, and changes too", Fix: oneOverlay})
		case m != nil && !slices.Equal(got.Containers, resized(w.template, m.decisions).Containers):
			return false, w.Errorf(w.Position, "it shares a patch or a replacement with another workload, and would get that one's requests").
				WithFix("use --patch; nothing was written")
		}
	}
	return true, nil
}

func (d *decision) holdsIn(c *kube.Container) bool {
	return c != nil && !slices.ContainsFunc(d.sections(), func(s section) bool { return s.of(c).Text(d.resource) != d.value() })
}

// rebuild returns the template that each built workload would have.
func (s *Sources) rebuild(files []*sourceFile) (map[*workload]*kube.Template, error) {
	loader := s.loader
	loader.Drafts = map[string][]byte{}
	for _, file := range files {
		loader.Drafts[file.realPath] = file.draft
	}
	input, err := loader.Load(slices.DeleteFunc(slices.Clone(s.paths), func(path string) bool { return path == "-" }))
	if err != nil {
		return nil, err
	}
	type builtAs struct {
		build *source.Output
		ref   finding.Ref
	}
	objects := map[builtAs]*kube.Object{}
	for i := range min(len(input.Builds), len(s.input.Builds)) {
		for _, o := range manifest.Objects(input.Builds[i].Documents) {
			objects[builtAs{&s.input.Builds[i], o.Ref}] = o
		}
	}
	templates := map[*workload]*kube.Template{}
	for _, w := range s.workloads {
		if o := objects[builtAs{w.build, w.Ref}]; o != nil {
			templates[w] = o.Pods.Template(w.template.Path)
		}
	}
	return templates, nil
}
