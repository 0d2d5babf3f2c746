package locate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/yaml"
)

// fixAfterChart says how to set what a chart's values do not reach.
func fixAfterChart(w *Workload) string {
	switch {
	case isOfHelmRelease(w):
		return "use --patch for a post-renderer"
	case isKustomized(w.Object):
		return "use --patch"
	}
	return "patch the chart's output"
}

func (l *Locator) inValues(f Figure) *Location {
	result := l.Probes[f.Release]
	path := result.Paths[f.Field()]
	afterChart := fixAfterChart(f.Workload)
	switch {
	case path == nil && result.Err != nil:
		return foreign("its chart does not render with other sizes: "+finding.From(result.Err)[0].Message, afterChart)
	case path == nil:
		return foreign("it is unreachable: no value of chart "+f.Origin.Chart.Name+" sets it", afterChart)
	case !IsSameAmount(result.Plain[f.Field()], f.Container.In(f.Section).Text(f.Resource)):
		return &Location{Obstacle: Overridden(f.Workload), ValuesPath: path}
	}
	chosen, found := l.choose(f.Workload, path)
	if found != nil {
		found.ValuesPath, found.Obstacle.Fix = path, "set "+path.String()+" "+found.Obstacle.Fix
		if len(blockOf(f, path, result)) > 0 {
			found.Obstacle.Fix += ", and write out the rest of that block, since one value ends the chart's preset"
		}
		return l.intern(found, fmt.Sprintf("%p", f.Release), path.String())
	}
	found = &Location{Address: chosen.Below(path...), ValuesPath: path, Block: blockOf(f, path, result)}
	return l.internByAddress(found)
}

// IsSameAmount reports whether two texts are equal, or are equal quantities.
func IsSameAmount(one, other string) bool {
	a, errA := quantity.Parse(one)
	b, errB := quantity.Parse(other)
	return one == other || errA == nil && errB == nil && a.Cmp(b) == 0
}

// blockOf returns the resources that a container has from a chart's preset or fallback.
// Any value at the path would end those, so they have to be written out with it.
func blockOf(f Figure, path probe.Path, result *probe.Result) (block []probe.Setting) {
	if len(path) < 3 || path[len(path)-2] != string(f.Section) {
		return nil
	}
	top := path[:len(path)-2]
	for _, section := range kube.Sections {
		for _, value := range yaml.Pairs(yaml.Get(top.In(result.Values), string(section))) {
			if !yaml.IsNull(value) {
				return nil
			}
		}
	}
	resources := probe.FieldOf(f.Origin.Rendered, f.Sized.ResourcesPath(f.Container)...)
	for field, text := range result.Plain {
		rest, isBelow := strings.CutPrefix(field.Path, resources.Path+".")
		if !isBelow || field.Kind != resources.Kind || field.Name != resources.Name {
			continue
		}
		if _, err := quantity.Parse(text); err == nil {
			section, name, _ := strings.Cut(rest, ".")
			block = append(block, probe.Setting{Path: slices.Concat(top, probe.Path{section, name}), Value: text})
		}
	}
	// Requests come first, as people write them.
	slices.SortFunc(block, func(a, b probe.Setting) int {
		section, name := len(top), len(top)+1
		return cmp.Or(cmp.Compare(b.Path[section], a.Path[section]), cmp.Compare(a.Path[name], b.Path[name]))
	})
	return block
}

// choose returns the most specific layer in which a value would be in effect, or else a location that says why there
// is none. That is the one with the fewest readers; and among equals the one that has most of the path.
func (l *Locator) choose(w *Workload, path probe.Path) (chosen *layer, _ *Location) {
	const alone = "in values that only this workload gets"
	layers := l.layersOf(w)
	setter := setterOf(layers, path)
	eligible := layers[max(setter, 0):]
	if path.HasIndex() {
		if setter < 0 {
			return nil, blocked("it is in a list of the chart's, which Helm replaces whole",
				"in a copy of that list, "+alone)
		}
		eligible = eligible[:1]
	}
	if setter >= 0 && layers[setter].fixed == "" && isPlaceholder(path.In(layers[setter].values)) {
		return nil, blocked(layers[setter].File+" has a placeholder for it", "where that gets its value")
	}
	var best []int
	for i, layer := range eligible {
		if !layer.takes(path) {
			continue
		}
		if score := []int{-len(l.readersOf(layer.Address)), layer.rank, layer.has(path)}; best == nil ||
			slices.Compare(score, best) >= 0 {
			chosen, best = &eligible[i], score
		}
	}
	switch {
	case chosen != nil:
		return chosen, nil
	case len(eligible) == 0 || eligible[len(eligible)-1].only != nil:
		return nil, foreign("only the chart has values, and those are never edited",
			"in a file, and pass that with --values")
	case setter >= 0 && layers[setter].fixed != "":
		return nil, foreign("it is set in "+layers[setter].fixed, alone)
	}
	return nil, foreign("its values are in "+eligible[len(eligible)-1].fixed, alone)
}

// setterOf returns the index of the last layer that sets a value, or may. It is -1 if there is none.
func setterOf(layers []layer, path probe.Path) int {
	for i, layer := range slices.Backward(layers) {
		if layer.hidden || layer.sets(path) {
			return i
		}
	}
	return -1
}

func isPlaceholder(n *yaml.Node) bool {
	_, err := quantity.Parse(yaml.Text(n))
	return yaml.Text(n) != "" && err != nil
}
