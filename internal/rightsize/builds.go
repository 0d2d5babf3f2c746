package rightsize

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	before   objects
	subjects map[identity]*subject
	// marked has the objects of the build with markers.
	marked objects
	random map[*source.Release]map[probe.Field]bool
}

func newBuilds(p *planner) *builds {
	b := &builds{planner: p, before: indexOf(p.checkout.Deployments), subjects: map[identity]*subject{}}
	b.random = map[*source.Release]map[probe.Field]bool{}
	for _, s := range p.subjects {
		id := identity{Identity: s.deployment.IdentityOf(s.Object)}
		for b.before.items[id].Object != s.Object {
			id.occurrence++
		}
		b.subjects[id] = s
	}
	return b
}

// with builds the checkout with amounts at their places. It returns no objects if no build would see those.
func (b *builds) with(amounts map[decide.Place]string) (objects, error) {
	set, err := b.draft(amounts)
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

// trace finds all that the places reach: it writes a marker at each, builds, and looks where those land. A figure
// that has one shares that place. Anything else that has one holds it. What it misses, verify finds.
func (b *builds) trace(places []decide.Place) (err error) {
	amounts, byMarker := map[decide.Place]string{}, map[string]decide.Place{}
	for _, number := range places {
		f, first := b.places[number].figure, requestMarkers
		if f.Section == kube.Limits {
			first = limitMarkers
		}
		digits := strconv.Itoa(first + int(number))
		amounts[number], byMarker[digits] = digits+evidence.Unit(f.Resource), number
	}
	for count := -1; count != len(amounts); {
		if b.marked, err = b.with(amounts); err != nil {
			return err
		}
		// A chart's schema may refuse a marker, and yet take the amount.
		count = len(amounts)
		for number := range b.refusedBySchemas(b.marked, amounts) {
			delete(amounts, number)
		}
	}
	for _, id := range b.marked.order {
		item, s := b.marked.items[id], b.subjects[id]
		isSame := b.before.items[id] != nil && b.before.items[id].SameText(item)
		if b.marked.onlyCarries(item.Object) || isSame && (s == nil || len(s.pod.Places) == 0) {
			continue
		}
		fields, figures := fieldsOf(item), s.figuresByPath()
		for path, f := range figures {
			own, isLocated := s.pod.Places[f]
			if number, found := byMarker[marker.FindString(fields[path])]; found {
				s.pod.Places[f] = number
			} else if isLocated && amounts[own] != "" {
				s.pod.Places[f], b.places = decide.Place(len(b.places)), append(b.places, b.places[own])
				b.hold(s.pod.Places[f], locate.Overridden(s.Workload))
			}
			delete(fields, path)
		}
		for _, path := range slices.Sorted(maps.Keys(fields)) {
			b.holdLanded(id, path, fields[path], byMarker)
		}
	}
	return nil
}

// holdLanded holds the places whose markers are in a field that is no size. A workload may be told its own.
func (b *builds) holdLanded(id identity, path, text string, byMarker map[string]decide.Place) {
	for _, digits := range marker.FindAllString(text, -1) {
		number, found := byMarker[digits]
		s := b.subjects[id]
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
