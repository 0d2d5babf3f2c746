package rightsize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/fleet"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// builds asks the checkout's builds what drafts do.
type builds struct {
	*planner
	before     objects
	byIdentity map[identity]*subject
	triggersOf map[identity][]*trigger
	// marked has the objects of the last build with markers, and markers what that had at each place.
	marked  objects
	markers map[decide.Place]string
	random  map[*source.Release]map[probe.Field]bool
}

func newBuilds(p *planner) *builds {
	b := &builds{planner: p, before: indexOf(p.checkout.Deployments), byIdentity: map[identity]*subject{}}
	b.random, b.triggersOf = map[*source.Release]map[probe.Field]bool{}, map[identity][]*trigger{}
	for _, s := range p.subjects {
		b.byIdentity[b.identityOf(s.deployment, s.Object)] = s
		for _, t := range s.triggers {
			id := b.identityOf(s.deployment, t.scaler)
			b.triggersOf[id] = append(b.triggersOf[id], t)
		}
	}
	return b
}

func (b *builds) identityOf(d *fleet.Deployment, o *kube.Object) identity {
	id := identity{Identity: d.IdentityOf(o)}
	for b.before.items[id].Object != o {
		id.occurrence++
	}
	return id
}

// with builds the checkout with amounts at their places. It returns no objects if no build would see those.
func (b *builds) with(amounts map[decide.Place]string) (objects, error) {
	set, _, err := b.draft(amounts)
	drafts := b.asBuilt(set, amounts)
	if err != nil || len(drafts) == 0 {
		return objects{}, err
	}
	deployments, err := b.checkout.Rebuild(b.Context, drafts)
	return indexOf(deployments), err
}

// fieldsOf returns an object's scalars by their paths. An object that is nil has none.
func fieldsOf(item *manifest.Item) map[string]string {
	fields := map[string]string{}
	if item != nil {
		for field, text := range probe.FieldsOf([]*manifest.Item{item}) {
			fields[field.Path] = text
		}
	}
	return fields
}

// Markers are far above any real size, and each limit's is above every request's.
const requestMarkers, limitMarkers = 7_100_000, 7_600_000

var marker = regexp.MustCompile(`\b7\d{6}`)

// mark builds the checkout with a marker at each of some places.
func (b *builds) mark(places []decide.Place) (err error) {
	b.markers = map[decide.Place]string{}
	for _, number := range places {
		f, first := b.places[number].figure, requestMarkers
		if f.Section == kube.Limits {
			first = limitMarkers
		}
		b.markers[number] = strconv.Itoa(first+int(number)) + evidence.Unit(f.Resource)
	}
	b.marked, err = b.with(b.markers)
	return err
}

// placeOf returns the place whose marker is in a text, if the last build had one.
func (b *builds) placeOf(text string) (decide.Place, bool) {
	number, _ := strconv.Atoi(marker.FindString(text))
	if number >= limitMarkers {
		number -= limitMarkers - requestMarkers
	}
	place := decide.Place(number - requestMarkers)
	return place, b.markers[place] != ""
}

// trace finds all that the places reach, by where their markers land. A figure that has one shares that place.
// Anything else that has one holds it. What it misses, verify finds.
func (b *builds) trace(places []decide.Place) error {
	lacksMarker := func(number decide.Place) bool { return b.markers[number] == "" }
	for again := slices.ContainsFunc(places, lacksMarker) || len(b.marked.newFailures(b.before)) > 0; again; {
		if err := b.mark(places); err != nil {
			return err
		}
		// A chart's schema may refuse a marker, and yet take the amount.
		refused := b.refusedBySchemas(b.marked, b.markers)
		places = slices.DeleteFunc(places, func(number decide.Place) bool { return refused[number].Message != "" })
		again = len(refused) > 0
	}
	markers := map[decide.Place]string{}
	for _, number := range places {
		markers[number] = b.markers[number]
	}
	b.markers = markers
	for _, id := range b.marked.order {
		item, s := b.marked.items[id], b.byIdentity[id]
		isSame := b.before.items[id] != nil && b.before.items[id].SameText(item)
		if b.marked.onlyCarries(item.Object) || isSame && (s == nil || len(s.pod.Places) == 0) {
			continue
		}
		fields, figures := fieldsOf(item), s.figuresByPath()
		for path, f := range figures {
			own, isLocated := s.pod.Places[f]
			if number, found := b.placeOf(fields[path]); found {
				s.pod.Places[f] = number
			} else if isLocated && b.markers[own] != "" && b.known.Holds[own].Code != decide.Unwritable {
				s.pod.Places[f], b.places = decide.Place(len(b.places)), append(b.places, b.places[own])
				b.hold(s.pod.Places[f], locate.Overridden(s.Workload))
			}
			delete(fields, path)
		}
		for _, path := range slices.Sorted(maps.Keys(fields)) {
			b.holdLanded(id, path, fields[path])
		}
	}
	return nil
}

// holdLanded holds the places whose markers are in a field that is no size. A workload may be told its own.
func (b *builds) holdLanded(id identity, path, text string) {
	for _, digits := range marker.FindAllString(text, -1) {
		number, found := b.placeOf(digits)
		s := b.byIdentity[id]
		if found && (s == nil || !slices.Contains(slices.Collect(maps.Values(s.pod.Places)), number)) {
			b.hold(number, b.sideEffect(id, path))
		}
	}
}

func (b *builds) sideEffect(id identity, path string) decide.Reason {
	who := fmt.Sprintf("%s (%s)", id.Object, id.Root)
	if item := b.before.items[id]; item != nil && item.Deploys != nil {
		return decide.Reason{Code: decide.UnseenReader, Who: who, Detail: "it"}
	}
	return decide.Reason{Code: decide.SideEffect, Who: who, Detail: path}
}

// schemaPath finds the values that Helm 3 and Helm 4 name when a schema refuses them.
var schemaPath = regexp.MustCompile(`- (?:at '/)?([\w./-]+)'?:`)

// refusedBySchemas returns the places that a chart's failure names, each with that failure.
func (b *builds) refusedBySchemas(after objects, amounts map[decide.Place]string) map[decide.Place]finding.Finding {
	refused := map[decide.Place]finding.Finding{}
	for id, problem := range after.newFailures(b.before) {
		for _, match := range schemaPath.FindAllStringSubmatch(problem.Message, -1) {
			for number := range amounts {
				at := b.places[number]
				owner := at.subject.deployment.IdentityOf(at.subject.Object)
				if strings.HasPrefix(owner.Deployment, id.Deployment) && owner.Deployer == id.Object &&
					strings.HasPrefix(at.ValuesPath.String()+".", strings.ReplaceAll(match[1], "/", ".")+".") {
					refused[number] = problem
				}
			}
		}
	}
	return refused
}
