package rightsize

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
)

// moveToOrigins gives each figure the place where the team sets it, or one beside the other sizes of its container.
// It knows none of the layers in between: it writes a marker over each scalar that could be the value, builds once,
// and sees who gets which. A figure gets none if its value is a chart's default, or its build fails on a marker.
func (b *builds) moveToOrigins(l locations) error {
	l.fill(use.isDirect)
	isCertain := func(u use) bool { return u.isDirect() && !l.of[u].Obstacle.IsSet() }
	doubtful := slices.DeleteFunc(slices.Clone(l.wanted), isCertain)
	places, amounts := b.candidates(doubtful)
	if len(places) == 0 {
		return nil
	}
	// What no scalar can set is traced in the same build, which mostly saves another.
	isElsewhere := func(u use) bool { return isCertain(u) || !amounts[u.amount()] }
	l.fill(isElsewhere)
	for _, u := range l.wanted {
		if isElsewhere(u) && !l.of[u].Obstacle.IsSet() {
			places = append(places, b.numberOf(l.of[u], u.Figure))
		}
	}
	if err := b.mark(places); err != nil {
		return err
	}
	b.readOrigins()
	l.fill(func(u use) bool { return b.origins[u].Location == nil || u.Release != nil && b.origins[u].path == nil })
	for _, u := range doubtful {
		was, at := cmp.Or(l.of[u], &locate.Location{}), b.origins[u].Location
		if at == nil || at == was && was.IsNew {
			at = cmp.Or(b.insteadOf(u, was), was)
		}
		l.of[u] = at
		if at.ValuesPath == nil {
			at.ValuesPath = firstPath(was.ValuesPath, b.origins[u].path)
		}
	}
	return nil
}

// An origin is where a build has shown a figure to be set. Its path is among the values of the figure's chart.
type origin struct {
	*locate.Location
	path probe.Path
}

func firstPath(one, other probe.Path) probe.Path {
	if one != nil {
		return one
	}
	return other
}

// isDirect is true for a plain file. It is true for a chart that is a path too: what lies under the last of its
// values may serve environments that nothing declares.
func (u use) isDirect() bool { return u.Origin == nil || u.isPathsChart() }

func (s *subject) isPathsChart() bool {
	return len(s.deployment.Cluster.Values) > 0 && len(s.Deployers()) == 0
}

func amountKey(resource corev1.ResourceName, text string) string {
	amount, _ := quantity.Parse(text)
	return fmt.Sprint(resource, amount.MilliValue())
}

func (u use) amount() string { return amountKey(u.Resource, amountOf(u.template, u.Figure)) }

// siblings returns the figures of its container, and so itself too.
func (u use) siblings() (all []use) {
	for f := range figuresOf(containerOf(u.template, u.Container)) {
		all = append(all, use{u.subject, f})
	}
	return all
}

// candidates returns the scalars that have a size of some figures' containers, in the files that their builds read.
// It also returns the amounts that those have.
func (b *builds) candidates(uses []use) (places []decide.Place, found map[string]bool) {
	amounts, inputs := map[string]bool{}, map[*source.Input]bool{}
	for _, u := range uses {
		for _, sibling := range u.siblings() {
			amounts[sibling.amount()] = amounts[sibling.amount()] || amountOf(u.template, sibling.Figure) != ""
		}
		inputs[u.deployment.Input] = true
	}
	found = map[string]bool{}
	for _, s := range b.scalarsIn(inputs) {
		if amount := amountKey(s.Resource, s.Value); amounts[amount] {
			found[amount] = true
			places = append(places, b.numberOf(s.Location, decide.Figure{Resource: s.Resource}))
		}
	}
	return places, found
}

// scalarsIn returns those of the files that some builds read, but for the files of Secrets.
func (b *builds) scalarsIn(inputs map[*source.Input]bool) (all []locate.Scalar) {
	files := map[string]bool{}
	for input := range inputs {
		for file := range input.Files() {
			files[b.files.Canonical(file)] = true
		}
	}
	for input := range inputs {
		for _, build := range input.Builds {
			for _, file := range build.SecretFiles {
				delete(files, b.files.Canonical(file))
			}
		}
	}
	here := source.Canonical(".")
	for _, file := range slices.Sorted(maps.Keys(files)) {
		name, _ := filepath.Rel(here, file) // both are absolute
		all = append(all, b.locator.Scalars(name)...)
	}
	return all
}

// readOrigins notes the location of the marker that each figure has, if it may be edited for that one.
func (b *builds) readOrigins() {
	b.origins, b.isShared = map[use]origin{}, map[*locate.Location]bool{}
	first := map[*locate.Location]*subject{}
	releases := cached(chartPartsOf)
	paths := cached(probe.PathsByValue)
	for id, item := range b.marked.items {
		s := b.byIdentity[id]
		if s == nil || b.before.items[id].SameText(item) {
			continue
		}
		fields := fieldsOf(item)
		for path, f := range s.figuresByPath() {
			number, found := b.placeOf(fields[path])
			if !found || fields[path] != b.markers[number] {
				continue
			}
			at := origin{Location: b.places[number].Location}
			first[at.Location] = cmp.Or(first[at.Location], s)
			b.isShared[at.Location] = b.isShared[at.Location] || !s.IsWith(first[at.Location].Workload)
			if at.Path == nil && !b.locator.MayEdit(at.Location, s.Workload) {
				continue
			}
			if item.IsFromChart() {
				release := releases(b.marked.inputs[id.Deployment].Whole()).releases[item.Origin.Chart]
				if release != nil && len(paths(release)[fields[path]]) == 1 {
					at.path = paths(release)[fields[path]][0]
				}
			}
			b.origins[use{s, f}] = at
		}
	}
}

// insteadOf returns a better place than a location for a figure that the team does not set, or nil.
func (p *planner) insteadOf(u use, was *locate.Location) *locate.Location {
	if !was.IsNew && !was.IsForeign || u.Release != nil && was.ValuesPath == nil {
		return nil
	}
	at := p.beside(u, false)
	if at == nil && (u.Release == nil || was.IsForeign) { // a chart's own place has the fewest readers already
		at = p.beside(u, true)
	}
	if at != nil && was.IsNew && at.ValueLine == was.ValueLine &&
		p.files.Canonical(at.File) == p.files.Canonical(was.File) {
		return nil // it is the same place
	}
	return at
}

// beside returns a new place next to another size of the container, which others share or not, or nil.
func (p *planner) beside(u use, isShared bool) *locate.Location {
	for _, sibling := range u.siblings() {
		origin := p.origins[sibling].Location
		if origin != nil && origin.Path == nil && p.isShared[origin] == isShared {
			if at := p.locator.Beside(origin, u.figure(sibling.Figure), u.figure(u.Figure)); at != nil {
				return at
			}
		}
	}
	return nil
}
