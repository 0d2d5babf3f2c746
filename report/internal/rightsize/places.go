package rightsize

import (
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

func (s *subject) figure(v *decide.Value, section kube.Section) locate.Figure {
	return locate.Figure{Workload: s.source, Sized: s.Template, Container: v.Container, Section: section, Resource: v.Resource}
}

// locate gives each figure of a subject its place.
func (p *planner) locate(s *subject, others *sources.Others) {
	for _, v := range s.Values {
		for _, section := range kube.Sections {
			switch {
			case p.Patch == "":
				found := p.locator.InPlace(s.figure(v, section))
				if found.OverHidden && v.DiffersFromLive() {
					found.Obstacle = &decide.Obstacle{Cause: "values that only the cluster knows seem to set it", Fix: "there"}
				}
				p.place(v, section, found)
				noteUsers(s, found, found.File, others)
			case v.IsRegular():
				found := p.inPatch(s.figure(v, section))
				p.place(v, section, found)
				noteUsers(s, found, p.patchUsers, others)
			}
		}
	}
}

func (p *planner) inPatch(f locate.Figure) *locate.Location {
	if root := p.files.Canonical(filepath.Dir(p.Patch)); p.roots[root] && f.Origin != nil && len(f.Deployers()) == 0 &&
		!slices.ContainsFunc(slices.Collect(f.Chain()), func(step *kube.Step) bool { return p.files.Canonical(filepath.Dir(step.Position.File)) == root }) {
		return locate.Blocked("the patch is in another overlay", "write one for each")
	}
	return p.locator.InPatch(p.Patch, f)
}

// noteUsers tells a place of those that use its file and have not been built.
func noteUsers(s *subject, at *locate.Location, file string, others *sources.Others) {
	if at.File == "" || at.Others != "" || s.Bystander {
		return
	}
	var names []string
	for _, user := range others.Unseen(s.source, file, len(s.Sightings)) {
		names, at.MayBeLimited = append(names, user.Name), at.MayBeLimited || user.MayLimit
	}
	if len(names) > 0 {
		at.Others = at.File + " is also used by " + sources.Listed(names) + ", with no evidence in view; " + includeOrPatch
	}
}

func (p *planner) place(v *decide.Value, section kube.Section, at *locate.Location) {
	*v.Place(section), p.locations[&at.Place] = &at.Place, at
}
