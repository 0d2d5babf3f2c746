package rightsize

import (
	"maps"
	"math"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// A sharing keeps track of who has left which place for a layer of their own.
type sharing struct {
	*planner
	users map[decide.Place][]use
	// left has the place that each figure had. keepers could leave theirs, and have not.
	left    map[use]decide.Place
	keepers map[decide.Place][]*party
}

// separate gives each build its own figure, where a place cannot serve all its users.
func (p *planner) separate() *sharing {
	s := &sharing{p, map[decide.Place][]use{}, map[use]decide.Place{}, map[decide.Place][]*party{}}
	for _, subject := range p.subjects {
		for f := range figuresOf(subject.template.AllContainers()...) {
			if number, found := subject.pod.Places[f]; found && p.patch == nil {
				s.users[number] = append(s.users[number], use{subject, f})
			}
		}
	}
	// A request goes where its limit has gone, or the shared one would be left above the shared limit.
	for _, section := range []kube.Section{kube.Limits, kube.Requests} {
		for _, number := range slices.Sorted(maps.Keys(s.users)) {
			if s.users[number][0].Section == section {
				s.split(number)
			}
		}
	}
	return s
}

// split leaves one party at a place, so that the team's value is never dead.
func (s *sharing) split(number decide.Place) {
	at, hold, users := s.places[number].Location, s.known.Holds[number].Code, s.users[number]
	isLost := hold == decide.UnseenReader || hold == decide.Overridden && at.IsNew
	if !isLost && (hold != "" || s.agree(users) && !slices.ContainsFunc(users, s.limitHasLeft)) {
		return
	}
	parties := s.partiesOf(users, at)
	isOneApp := s.isOneApp(users)
	keeper := s.keeperOf(parties, isOneApp)
	// What cannot be built keeps the place, as does another app that cannot leave. One with no value needs no keeper.
	isKept := isLost || keeper.own == nil && !isOneApp || at.IsNew && len(parties) > 1
	for _, party := range parties {
		switch {
		case party.stays || party.own == nil:
		case isKept || keeper.stays || party.mustLeave || s.differ(party.need, keeper.need):
			s.leave(number, party)
		default:
			s.keepers[number] = append(s.keepers[number], party)
		}
	}
}

// keeperOf prefers a party that cannot leave. Among the environments of one app it then takes the largest need, which
// is safe for a new one to start with. The defaults of several apps go to the need that is nearest to them.
func (s *sharing) keeperOf(parties []*party, isOneApp bool) *party {
	claim := func(p *party) []int64 {
		fit := p.need
		if from, _ := s.step(p.uses[0]); !isOneApp {
			fit = -max(from-p.need, p.need-from)
		}
		return []int64{-int64(slices.Index([]bool{p.stays, p.own == nil, !p.mustLeave, true}, true)), fit}
	}
	return slices.MaxFunc(parties, func(a, b *party) int { return slices.Compare(claim(a), claim(b)) })
}

func (s *sharing) leave(shared decide.Place, party *party) {
	for _, u := range party.uses {
		s.left[u] = shared
		s.assign(u, party.own)
	}
}

func (s *sharing) limitHasLeft(u use) bool {
	isRequest := u.Section == kube.Requests
	u.Section = kube.Limits
	_, hasLeft := s.left[u]
	return isRequest && hasLeft
}

// regroup changes who shares a place, where the builds have refused that, and reports whether it did. If the place no
// longer reaches its keepers, they leave too. If that is no help, or an own layer is refused, its users come back.
func (s *sharing) regroup(refused decide.Constraints) bool {
	kept := len(s.keepers)
	for _, shared := range slices.Sorted(maps.Keys(s.keepers)) {
		if refused.Holds[shared].Code == decide.Overridden {
			for _, party := range s.keepers[shared] {
				s.leave(shared, party)
			}
			delete(s.keepers, shared)
		}
	}
	if len(s.keepers) < kept {
		return true
	}
	left := len(s.left)
	for u, shared := range s.left {
		if refused.Holds[u.pod.Places[u.Figure]].IsSet() || refused.Holds[shared].Code == decide.Overridden {
			u.pod.Places[u.Figure] = shared
			delete(s.left, u)
		}
	}
	return len(s.left) < left
}

// holdForOtherApps holds each place that different apps still share, unless they agree. The largest need serves the
// environments of one app, but says nothing of another.
func (s *sharing) holdForOtherApps() {
	users := map[decide.Place][]use{}
	for _, number := range slices.Sorted(maps.Keys(s.users)) {
		for _, u := range s.users[number] {
			users[u.pod.Places[u.Figure]] = append(users[u.pod.Places[u.Figure]], u)
		}
	}
	for number, uses := range users {
		if !s.isOneApp(uses) && !s.agree(uses) {
			var names []string
			for _, u := range uses {
				names = append(names, u.Container+" of "+u.String())
			}
			s.hold(number, decide.Reason{Code: decide.Shared, Fix: "give each a value of its own",
				Who: joinNames(slices.Compact(slices.Sorted(slices.Values(names))))})
		}
	}
}

// isOneApp is false for two containers of a manifest too, which only an anchor or a patch for all has tied.
func (s *sharing) isOneApp(uses []use) bool {
	regular := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !s.alone(u).IsRegular })
	isOther := func(u use) bool { return u.Release == nil && u.Container != regular[0].Container }
	if slices.ContainsFunc(regular, isOther) {
		return false
	}
	// One workload of each release is enough to tell.
	first, isKin := uses[0], map[*locate.Workload]bool{}
	var readers []*locate.Workload
	for _, u := range uses {
		i := slices.IndexFunc(readers, u.IsWith)
		if i < 0 {
			i, readers = len(readers), append(readers, u.Workload)
		}
		isKin[readers[i]] = isKin[readers[i]] || u.IsSameApp(first.Workload)
	}
	return !slices.Contains(slices.Collect(maps.Values(isKin)), false)
}

// step returns what a figure is, and what it would be by itself.
func (p *planner) step(u use) (from, to int64) {
	o := p.alone(u)
	if u.Section == kube.Requests {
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
