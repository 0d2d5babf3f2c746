package rightsize

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/source"
)

// A use is one subject's figure.
type use struct {
	*subject
	decide.Figure
}

// moveToOrigins gives a figure the place where the team sets it, if its own cannot be written, or would leave that
// value dead under an override. It knows none of the layers in between: it writes a marker over each scalar that
// could be the value, builds once, and sees who gets which.
func (b *builds) moveToOrigins(locations map[use]*locate.Location) error {
	var doubtful []use
	for u, at := range locations {
		// What lies under the last of a chart's own files of values may serve environments that nothing declares.
		isOverride := at.IsNew && (len(u.deployment.Cluster.Values) == 0 || len(u.Deployers()) > 0)
		if (at.Obstacle.IsSet() || isOverride) && amountOf(u.template, u.Figure) != "" && !u.IsSensitive() {
			doubtful = append(doubtful, u)
		}
	}
	scalars := b.candidates(doubtful)
	if len(scalars) == 0 {
		return nil
	}
	origins, users, err := b.follow(scalars)
	for _, u := range doubtful {
		i, found := origins[u]
		was := locations[u]
		// Another build's workload may share a place that has no alternative, and then gets the largest need.
		isOther := func(other *subject) bool { return other != u.subject && (was.IsNew || other.Ref != u.Ref) }
		if found && !slices.ContainsFunc(users[i], isOther) {
			locations[u] = cmp.Or(b.locator.At(scalars[i], u.figure(u.Figure), was.ValuesPath), was)
		}
	}
	return err
}

// candidates returns the scalars that have the amount of one of some figures, in the files that their builds read.
func (b *builds) candidates(uses []use) (scalars []locate.Scalar) {
	amountIn := func(resource corev1.ResourceName, text string) string {
		amount, _ := quantity.Parse(text)
		return fmt.Sprint(resource, amount.MilliValue())
	}
	amounts, inputs, files := map[string]bool{}, map[*source.Input]bool{}, map[string]bool{}
	for _, u := range uses {
		amounts[amountIn(u.Resource, amountOf(u.template, u.Figure))], inputs[u.deployment.Input] = true, true
	}
	for input := range inputs {
		for file := range input.Files() {
			files[b.files.Canonical(file)] = true
		}
	}
	here := source.Canonical(".")
	for _, file := range slices.Sorted(maps.Keys(files)) {
		name, _ := filepath.Rel(here, file) // both are absolute
		for _, s := range b.locator.Scalars(name) {
			if amounts[amountIn(s.Resource, s.Value)] {
				scalars = append(scalars, s)
			}
		}
	}
	return scalars
}

// follow returns the index of the scalar that each figure comes from, and the subjects that use each scalar.
// A build that fails on a marker tells nothing, and its figures keep their places.
func (b *builds) follow(scalars []locate.Scalar) (origins map[use]int, users map[int][]*subject, _ error) {
	settings, byMarker := make([]change.Setting, len(scalars)), map[string]int{}
	for i, s := range scalars {
		marker := strconv.Itoa(requestMarkers+i) + evidence.Unit(s.Resource)
		settings[i], byMarker[marker] = change.Setting{Address: s.Address, Value: marker}, i
	}
	set, err := b.files.Draft(settings)
	if err != nil {
		return nil, nil, err
	}
	deployments, err := b.checkout.Rebuild(b.Context, set.Drafts)
	origins, users = map[use]int{}, map[int][]*subject{}
	for id, item := range indexOf(deployments).items {
		s := b.subjects[id]
		if s == nil || b.before.items[id].SameText(item) {
			continue
		}
		fields := fieldsOf(item)
		for path, f := range s.figuresByPath() {
			if i, isMarker := byMarker[fields[path]]; isMarker {
				origins[use{s, f}], users[i] = i, append(users[i], s)
			}
		}
	}
	return origins, users, err
}
