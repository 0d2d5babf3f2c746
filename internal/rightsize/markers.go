package rightsize

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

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
