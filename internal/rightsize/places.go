package rightsize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// locate gives places to the figures that the user's workloads want to change, and returns those that can be written.
func (p *planner) locate(builds *builds) (writable []decide.Place, _ error) {
	wanted := map[*subject][]decide.Figure{}
	for _, s := range p.subjects {
		if s.isAsked {
			wanted[s] = p.wantedOf(s)
		}
		s.pod.Places = map[decide.Figure]decide.Place{}
	}
	p.probe(wanted)
	locations := map[use]*locate.Location{}
	for _, s := range p.subjects {
		for _, f := range wanted[s] {
			locations[use{s, f}] = p.locationOf(s, f)
		}
	}
	if p.patch == nil {
		if err := builds.moveToOrigins(locations); err != nil {
			return nil, err
		}
	}
	numbers, namesakesOf := map[*locate.Location]decide.Place{}, p.namesakes()
	for _, s := range p.subjects {
		for _, f := range wanted[s] {
			at := locations[use{s, f}]
			number, known := numbers[at]
			if !known {
				number, p.places = decide.Place(len(p.places)), append(p.places, place{at, s, f})
				if numbers[at] = number; !at.Obstacle.IsSet() {
					writable = append(writable, number)
				}
				p.hold(number, cmp.Or(at.Obstacle, p.unseenReader(at)))
			}
			for _, other := range namesakesOf(s) {
				if other.has(s, f) {
					p.hold(number, decide.Reason{Code: decide.Namesake, Who: other.String(), Detail: other.cluster})
				}
			}
			s.pod.Places[f] = number
		}
	}
	return slices.DeleteFunc(writable, func(number decide.Place) bool { return p.known.Holds[number].IsSet() }), nil
}

// hold keeps a place from changing, for the first reason that there is.
func (p *planner) hold(number decide.Place, reason decide.Reason) {
	if reason.IsSet() {
		p.known.Holds[number] = cmp.Or(p.known.Holds[number], reason)
	}
}

// wantedOf returns the requests that a subject would change if it shared nothing, and the limits beside them.
func (p *planner) wantedOf(s *subject) (figures []decide.Figure) {
	sizings, _ := decide.Decide([]decide.Pod{s.pod}, nil, decide.Constraints{}, p.Options.Options)
	for _, o := range sizings[0].Outcomes {
		limit := decide.Figure{Container: o.Container, Resource: o.Resource, Section: kube.Limits}
		if o.Changes() {
			figures = append(figures, decide.Figure{Container: o.Container, Resource: o.Resource,
				Section: kube.Requests})
		}
		if o.Changes() && (amountOf(s.pod.Template, limit) != "" || o.To.Limit != o.From.Limit) {
			figures = append(figures, limit)
		}
	}
	return figures
}

func (p *planner) locationOf(s *subject, f decide.Figure) *locate.Location {
	if p.patch != nil {
		return p.inPatch(s, f)
	}
	return p.locator.InPlace(s.figure(f))
}

func (p *planner) unseenReader(at *locate.Location) decide.Reason {
	if reader := p.checkout.Unseen(at.File); reader != "" && at.File != "" {
		return decide.Reason{Code: decide.UnseenReader, Who: reader, Detail: at.File}
	}
	return decide.Reason{}
}

// probe finds the values behind the figures that charts make. A patch needs none.
func (p *planner) probe(wanted map[*subject][]decide.Figure) {
	fields := map[*source.Release][]probe.Field{}
	for _, s := range p.subjects {
		for _, f := range wanted[s] {
			if s.Release != nil && p.patch == nil {
				fields[s.Release] = append(fields[s.Release], s.figure(f).Field())
			}
		}
	}
	releases := slices.Collect(maps.Keys(fields))
	results := make([]*probe.Result, len(releases))
	source.WithRun(p.Context, func(run *source.Run) {
		parallel.Compute(len(releases), func(i int) {
			results[i] = probe.Release(run, releases[i],
				fields[releases[i]])
		})
	})
	for i, release := range releases {
		p.locator.Probes[release] = results[i]
	}
}
