package rightsize

import (
	"maps"
	"math"
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// A party is the users of a place that could leave it for one layer of their own.
type party struct {
	own  *locate.Location
	uses []use
	// need is the largest of theirs. stays is true if the place must keep its value for them.
	need  int64
	stays bool
}

// separate gives each build its own figure, where a place cannot serve all its users. One party always keeps
// the place, so that the team's value is never left dead: one that cannot leave, or else that with the largest need.
func (p *planner) separate() {
	users := map[decide.Place][]use{}
	p.left, p.keepers = map[use]decide.Place{}, map[decide.Place][]*party{}
	for _, s := range p.subjects {
		for f := range figuresOf(s.template.AllContainers()...) {
			if number, found := s.pod.Places[f]; found {
				users[number] = append(users[number], use{s, f})
			}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(users)) {
		at, hold := p.places[number].Location, p.known.Holds[number].Code
		isLost := hold == decide.UnseenReader || hold == decide.Overridden && at.IsNew
		if !isLost && (hold != "" || p.agree(users[number])) {
			continue
		}
		parties := p.partiesOf(users[number], at)
		// What cannot be built keeps the place, and one with no value yet needs nobody to.
		isKept := isLost || at.IsNew && len(parties) > 1
		keeper := slices.MaxFunc(parties, func(a, b *party) int {
			return slices.Compare([]int64{a.claim(), a.need}, []int64{b.claim(), b.need})
		})
		for _, party := range parties {
			switch {
			case party.stays || party.own == nil:
			case isKept || keeper.stays || p.differ(party.need, keeper.need):
				p.leave(number, party)
			default:
				p.keepers[number] = append(p.keepers[number], party)
			}
		}
	}
}

func (p *planner) leave(shared decide.Place, party *party) {
	for _, u := range party.uses {
		p.left[u] = shared
		p.assign(u, party.own)
	}
}

func (p *party) claim() int64 {
	switch {
	case p.stays:
		return 2
	case p.own == nil:
		return 1
	}
	return 0
}

// step returns what a figure is, and what it would be by itself.
func (p *planner) step(u use) (from, to int64) {
	if o := p.alone(u); u.Section == kube.Requests {
		return o.From.Request, o.To.Request
	}
	return p.alone(u).From.Limit, p.alone(u).To.Limit
}

func (p *planner) differ(one, other int64) bool {
	return math.Abs(float64(one-other))*100 > p.Threshold*float64(max(one, other))
}

// agree reports whether all users want a value to change, and about equally, or none does.
func (p *planner) agree(uses []use) bool {
	var needs []int64
	isContent := false
	for _, u := range uses {
		if from, to := p.step(u); from != to {
			needs = append(needs, to)
		} else if p.alone(u).IsRegular {
			isContent = true
		}
	}
	return needs == nil || !isContent && !p.differ(slices.Min(needs), slices.Max(needs))
}

func (p *planner) partiesOf(uses []use, shared *locate.Location) (parties []*party) {
	owns, isTied := map[use]*locate.Location{}, map[*subject]bool{}
	for _, u := range uses {
		owns[u] = p.ownLayer(u, shared)
	}
	for _, u := range uses {
		// An init container would be left with another pod's size, and an overlay on top of this one with its size.
		isTied[u.subject] = isTied[u.subject] || owns[u] == nil || slices.ContainsFunc(uses, func(other use) bool {
			return owns[u].AlsoReaches(u.Workload, other.Workload) && owns[other] != owns[u]
		})
	}
	byOwn, isAsked := map[*locate.Location]*party{}, map[*party]bool{}
	for _, u := range uses {
		own := owns[u]
		if isTied[u.subject] {
			own = nil
		}
		if byOwn[own] == nil {
			byOwn[own] = &party{own: own}
			parties = append(parties, byOwn[own])
		}
		party := byOwn[own]
		if party.uses = append(party.uses, u); p.alone(u).IsRegular {
			_, to := p.step(u)
			party.need, isAsked[party] = max(party.need, to), isAsked[party] || u.isAsked
			party.stays = party.stays || u.pod.Hold.IsSet()
		}
	}
	for _, party := range parties {
		// Git has the new size already if an earlier run wrote it.
		u := party.uses[0]
		from, _ := p.step(u)
		isWritten := locate.IsSameAmount(amountOf(u.template, u.Figure), evidence.Text(u.Resource, party.need))
		party.stays = party.stays || party.need == from || isWritten || !isAsked[party]
	}
	return parties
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

// regroup changes who shares a place, where the builds have refused that, and reports whether it did. If the place no
// longer reaches its keepers, they leave too. If that is no help, or an own layer is refused, its users come back.
func (p *planner) regroup(refused decide.Constraints) bool {
	kept := len(p.keepers)
	for _, shared := range slices.Sorted(maps.Keys(p.keepers)) {
		if refused.Holds[shared].Code == decide.Overridden {
			for _, party := range p.keepers[shared] {
				p.leave(shared, party)
			}
			delete(p.keepers, shared)
		}
	}
	if len(p.keepers) < kept {
		return true
	}
	left := len(p.left)
	for u, shared := range p.left {
		if refused.Holds[u.pod.Places[u.Figure]].IsSet() || refused.Holds[shared].Code == decide.Overridden {
			u.pod.Places[u.Figure] = shared
			delete(p.left, u)
		}
	}
	return len(p.left) < left
}
