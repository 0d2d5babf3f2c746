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
	"github.com/vpagen/vpagen/internal/source"
)

// moveToOrigins gives each figure the place where the team sets it, or one beside the other sizes of its container.
// It knows none of the layers in between: it writes a marker over each scalar that could be the value, builds once,
// and sees who gets which. A figure that gets none, as in a build that fails on a marker, keeps its location.
func (b *builds) moveToOrigins(wanted []use, locations map[use]*locate.Location) error {
	doubtful := slices.DeleteFunc(slices.Clone(wanted), func(u use) bool { return isCertain(u, locations[u]) })
	places, amounts := b.candidates(doubtful)
	if len(places) == 0 {
		return nil
	}
	// What no scalar can set is traced in the same build, which mostly saves another.
	for _, u := range wanted {
		if at := locations[u]; !at.Obstacle.IsSet() && (isCertain(u, at) || !amounts[u.amount()]) {
			places = append(places, b.numberOf(at, u.Figure))
		}
	}
	if err := b.mark(places); err != nil {
		return err
	}
	b.readOrigins()
	for _, u := range doubtful {
		was := locations[u]
		at := b.origins[u]
		if at == nil || at == was && was.IsNew {
			at = cmp.Or(b.insteadOf(u, was), was)
		}
		if locations[u] = at; at.ValuesPath == nil {
			at.ValuesPath = was.ValuesPath
		}
	}
	return nil
}

// isCertain is true for a plain file. It is true for the values of a chart that is a path too: what lies under the
// last of those may serve environments that nothing declares.
func isCertain(u use, at *locate.Location) bool {
	isPath := len(u.deployment.Cluster.Values) > 0 && len(u.Deployers()) == 0
	return (u.Origin == nil || isPath) && !at.Obstacle.IsSet()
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
	amounts, inputs, files := map[string]bool{}, map[*source.Input]bool{}, map[string]bool{}
	for _, u := range uses {
		for _, sibling := range u.siblings() {
			amounts[sibling.amount()] = amounts[sibling.amount()] || amountOf(u.template, sibling.Figure) != ""
		}
		inputs[u.deployment.Input] = true
	}
	for input := range inputs {
		for file := range input.Files() {
			files[b.files.Canonical(file)] = true
		}
	}
	here, found := source.Canonical("."), map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		name, _ := filepath.Rel(here, file) // both are absolute
		for _, s := range b.locator.Scalars(name) {
			if amount := amountKey(s.Resource, s.Value); amounts[amount] {
				places, found[amount] = append(places, b.numberOf(s.Location, decide.Figure{Resource: s.Resource})), true
			}
		}
	}
	return places, found
}

// readOrigins notes the location of the marker that each figure has, if it may be edited for that one.
func (b *builds) readOrigins() {
	b.origins, b.isShared = map[use]*locate.Location{}, map[*locate.Location]bool{}
	first := map[*locate.Location]*subject{}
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
			at := b.places[number].Location
			first[at] = cmp.Or(first[at], s)
			if b.isShared[at] = b.isShared[at] || !s.IsWith(first[at].Workload); at.Path != nil ||
				b.locator.MayEdit(at, s.Workload) {
				b.origins[use{s, f}] = at
			}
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
	if at != nil && was.IsNew && p.files.Canonical(at.File) == p.files.Canonical(was.File) && at.ValueLine == was.ValueLine {
		return nil
	}
	return at
}

// beside returns a new place next to another size of the container, which others share or not, or nil.
func (p *planner) beside(u use, isShared bool) *locate.Location {
	for _, sibling := range u.siblings() {
		if origin := p.origins[sibling]; origin != nil && origin.Path == nil && p.isShared[origin] == isShared {
			if at := p.locator.Beside(origin, u.figure(sibling.Figure), u.figure(u.Figure)); at != nil {
				return at
			}
		}
	}
	return nil
}
