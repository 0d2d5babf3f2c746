package rightsize

import (
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// A party is the users of a place that could leave it for one layer of their own.
type party struct {
	own  *locate.Location
	uses []use
	// need is the largest of theirs.
	need int64
	// stays is true if the place must keep its value for them, and mustLeave if their limit has left.
	stays, mustLeave bool
}

func (s *sharing) partiesOf(uses []use, shared *locate.Location) (parties []*party) {
	owns, isTied := map[use]*locate.Location{}, map[*subject]bool{}
	for _, u := range uses {
		owns[u] = s.ownLayer(u, shared)
	}
	for _, u := range uses {
		// An init container would be left with another pod's size, and an overlay on top of this one with its size.
		isTied[u.subject] = isTied[u.subject] || owns[u] == nil || slices.ContainsFunc(uses, func(other use) bool {
			return owns[u].AlsoReaches(u.Workload, other.Workload) && owns[other] != owns[u]
		})
	}
	byOwn := map[*locate.Location]*party{}
	for _, u := range uses {
		own := owns[u]
		if isTied[u.subject] {
			own = nil
		}
		if byOwn[own] == nil {
			byOwn[own] = &party{own: own}
			parties = append(parties, byOwn[own])
		}
		byOwn[own].uses = append(byOwn[own].uses, u)
	}
	for _, party := range parties {
		s.weigh(party)
	}
	return parties
}

func (s *sharing) weigh(p *party) {
	isAsked := false
	for _, u := range p.uses {
		if _, to := s.step(u); s.alone(u).IsRegular {
			p.need, isAsked = max(p.need, to), isAsked || u.isAsked
			p.stays, p.mustLeave = p.stays || u.pod.Hold.IsSet(), p.mustLeave || s.limitHasLeft(u)
		}
	}
	// Git has the new size already if an earlier run wrote it.
	u := p.uses[0]
	from, _ := s.step(u)
	isWritten := locate.IsSameAmount(amountOf(u.template, u.Figure), evidence.Text(u.Resource, p.need))
	p.stays = p.stays || p.need == from || isWritten || !isAsked
}

// ownLayer returns where a figure can override a location, or nil.
func (p *planner) ownLayer(u use, under *locate.Location) *locate.Location {
	accepts := func(own *locate.Location) bool { return own != nil && own != under && !p.unseenReader(own).IsSet() }
	path := firstPath(p.origins[u].path, under.ValuesPath)
	if own := p.beside(u, false); accepts(own) && (u.Release == nil || path != nil) {
		own.ValuesPath = path
		return own
	}
	return p.locator.Own(u.figure(u.Figure), path, accepts)
}
