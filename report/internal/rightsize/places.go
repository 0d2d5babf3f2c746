package rightsize

import (
	"path/filepath"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

func (s *subject) figure(v *decide.Value, section kube.Section) locate.Figure {
	return locate.Figure{
		Workload:  s.source,
		Sized:     s.Template,
		Container: v.Container,
		Section:   section,
		Resource:  v.Resource,
	}
}

// locate gives each figure of a subject its place.
func (p *planner) locate(s *subject, others *sources.Others) {
	for _, v := range s.Values {
		for _, section := range kube.Sections {
			switch {
			case p.Patch == "":
				found := p.locator.InPlace(s.figure(v, section))
				if found.OverridesHidden && v.DiffersFromLive() {
					const cause = "values that only the cluster knows seem to set it"
					found.Obstacle = &decide.Obstacle{Cause: cause, Fix: "there"}
				}
				p.place(v, section, found)
				noteUsers(s, found, found.File, others)
			case v.IsRegular():
				found := p.inPatch(s.figure(v, section))
				p.place(v, section, found)
				noteUsers(s, found, p.patchOwner, others)
			}
		}
	}
}

func (p *planner) inPatch(f locate.Figure) *locate.Location {
	if p.isInAnotherOverlay(f.Workload) {
		return locate.Blocked("the patch is in another overlay", "write one for each")
	}
	return p.locator.InPatch(p.Patch, f)
}

// isInAnotherOverlay reports whether the patch lies in one of the named overlays, and a workload is not built by it.
func (p *planner) isInAnotherOverlay(w *sources.Workload) bool {
	overlay := p.files.Canonical(filepath.Dir(p.Patch))
	if !p.roots[overlay] || w.Origin == nil || len(w.Deployers()) > 0 {
		return false
	}
	for step := range w.Chain() {
		if p.files.Canonical(filepath.Dir(step.Position.File)) == overlay {
			return false
		}
	}
	return true
}

// noteUsers records at a location which users of its file have not been built.
func noteUsers(s *subject, at *locate.Location, file string, others *sources.Others) {
	if at.File == "" || at.Others != "" || s.Indirect {
		return
	}
	var names []string
	for _, user := range others.Unseen(s.source, file, len(s.Observations)) {
		names = append(names, user.Name)
		at.MayBeLimited = at.MayBeLimited || user.MayLimit
	}
	if len(names) > 0 {
		at.Others = at.File + " is also used by " + sources.JoinNames(names) +
			", with no evidence in view; " + includeOrPatch
	}
}

func (p *planner) place(v *decide.Value, section kube.Section, at *locate.Location) {
	*v.Place(section) = &at.Place
	p.locations[&at.Place] = at
}
