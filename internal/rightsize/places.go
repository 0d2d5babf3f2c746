package rightsize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// A place is a location, and the first figure that was found there. It has no subject until one is.
type place struct {
	*locate.Location
	subject *subject
	figure  decide.Figure
}

// owner identifies the workload that the place was found for.
func (p place) owner() fleet.Identity { return p.subject.deployment.IdentityOf(p.subject.Object) }

// A use is one subject's figure.
type use struct {
	*subject
	decide.Figure
}

// locate gives places to the figures that the user's workloads want to change, and to all that share those.
func (b *builds) locate() error {
	var wanted []use
	for _, s := range b.subjects {
		s.pod.Places = map[decide.Figure]decide.Place{}
		if s.isAsked {
			wanted = append(wanted, b.wantedOf(s)...)
		}
	}
	locations := locations{planner: b.planner, wanted: wanted, of: map[use]*locate.Location{}}
	if b.patch == nil {
		if err := b.moveToOrigins(locations); err != nil {
			return err
		}
	}
	locations.fill(func(use) bool { return true })
	var places []decide.Place
	for _, u := range wanted {
		at := locations.of[u]
		if at.IsForeign && b.patch == nil {
			at = cmp.Or(b.ownLayer(u, at), at)
		}
		if at.Obstacle.IsSet() && u.Release == nil {
			at = new(*at) // its skip has its own amount, and not that of another build
		}
		number := b.assign(u, at)
		if !at.Obstacle.IsSet() {
			places = append(places, number)
		}
	}
	b.holdAfterEarlierRun(wanted)
	slices.Sort(places)
	return b.trace(slices.Compact(places))
}

// holdAfterEarlierRun holds what a workload still wants in a file that has another of its new sizes. A file is written
// whole, so that run was not cut short there, and had its reason to leave this one.
func (p *planner) holdAfterEarlierRun(wanted []use) {
	type inFile struct {
		*subject
		file string
	}
	where := func(u use) inFile {
		return inFile{u.subject, p.files.Canonical(p.places[u.pod.Places[u.Figure]].File)}
	}
	written := map[inFile]decide.Outcome{}
	for _, u := range wanted {
		if p.isWritten(u) {
			written[where(u)] = p.alone(u)
		}
	}
	for _, u := range wanted {
		if o, found := written[where(u)]; found && !p.isWritten(u) && p.patch == nil {
			p.hold(u.pod.Places[u.Figure], decide.Reason{
				Code: decide.NotDeployed, Who: u.pod.Runs[0].Cluster, Detail: describeDifference(o, o.To),
			})
		}
	}
}

// isWritten reports whether Git has a figure's new size already, and its cluster not yet.
func (p *planner) isWritten(u use) bool {
	from, to := p.step(u)
	return from != to && locate.IsSameAmount(amountOf(u.template, u.Figure), evidence.Text(u.Resource, to))
}

func (p *planner) numberOf(at *locate.Location, f decide.Figure) decide.Place {
	if _, known := p.numbers[at]; !known {
		p.numbers[at] = decide.Place(len(p.places))
		p.places = append(p.places, place{Location: at, figure: f})
	}
	return p.numbers[at]
}

// assign gives a figure its place, and holds that if it cannot be written, or may reach what no build shows.
func (p *planner) assign(u use, at *locate.Location) decide.Place {
	number := p.numberOf(at, u.Figure)
	if p.places[number].subject == nil {
		p.places[number] = place{at, u.subject, u.Figure}
		p.hold(number, cmp.Or(at.Obstacle, p.unseenReader(at)))
	}
	for _, other := range p.namesakesOf(u.subject) {
		if other.has(u.subject, u.Figure) {
			p.hold(number, decide.Reason{Code: decide.Namesake, Who: other.String(), Detail: other.cluster})
		}
	}
	u.pod.Places[u.Figure] = number
	return number
}

// hold keeps a place from changing, for the first reason that there is.
func (p *planner) hold(number decide.Place, reason decide.Reason) {
	if reason.IsSet() {
		p.known.Holds[number] = cmp.Or(p.known.Holds[number], reason)
	}
}

// alone returns what would become of a figure's resource if its subject were asked for, and shared nothing.
func (p *planner) alone(u use) decide.Outcome {
	if u.alone == nil {
		pod := u.pod
		pod.Asked, pod.Places = true, nil
		sizings, _ := decide.Decide([]decide.Pod{pod}, nil, decide.Constraints{}, p.Options.Options)
		u.alone = sizings[0].Outcomes
	}
	return u.alone[slices.IndexFunc(u.alone, func(o decide.Outcome) bool {
		return o.Container == u.Container && o.Resource == u.Resource
	})]
}

// wantedOf returns the requests that a subject would change by itself, and the limits beside them.
func (p *planner) wantedOf(s *subject) (wanted []use) {
	for f := range figuresOf(s.pod.Template.AllContainers()...) {
		o := p.alone(use{s, f})
		hasLimit := amountOf(s.pod.Template, f) != "" || o.To.Limit != o.From.Limit
		if o.Changes() && (f.Section == kube.Requests || hasLimit) {
			wanted = append(wanted, use{s, f})
		}
	}
	return wanted
}

// locations has those of the wanted figures, as far as they are known.
type locations struct {
	*planner
	wanted []use
	of     map[use]*locate.Location
}

// fill gives some of the figures that have none the location that their files and their chart suggest.
func (l locations) fill(chooses func(use) bool) {
	chosen := slices.DeleteFunc(slices.Clone(l.wanted), func(u use) bool { return l.of[u] != nil || !chooses(u) })
	if l.patch == nil {
		l.probe(chosen)
	}
	for _, u := range chosen {
		if l.patch != nil {
			l.of[u] = l.inPatch(u.subject, u.Figure)
		} else {
			l.of[u] = l.locator.InPlace(u.figure(u.Figure))
		}
	}
}

func (p *planner) unseenReader(at *locate.Location) decide.Reason {
	file := at.ReadThrough()
	if reader := p.checkout.Unseen(file); reader != "" && file != "" {
		return decide.Reason{Code: decide.UnseenReader, Who: reader, Detail: file}
	}
	return decide.Reason{}
}

// probe finds the values behind the figures that charts make. It costs a render of each release, once.
func (l locations) probe(uses []use) {
	fields := map[*source.Release][]probe.Field{}
	for _, u := range uses {
		if u.Release != nil && l.locator.Probes[u.Release] == nil {
			fields[u.Release] = nil
		}
	}
	for _, u := range l.wanted {
		if known, isProbed := fields[u.Release]; isProbed {
			fields[u.Release] = append(known, u.figure(u.Figure).Field())
		}
	}
	releases := slices.Collect(maps.Keys(fields))
	results := make([]*probe.Result, len(releases))
	source.WithRun(l.Context, func(run *source.Run) {
		parallel.Compute(len(releases), func(i int) {
			results[i] = probe.Release(run, releases[i], fields[releases[i]])
		})
	})
	for i, release := range releases {
		l.locator.Probes[release] = results[i]
	}
}
