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
		return blocked("its chart does not render with other sizes: "+finding.From(result.Err)[0].Message, afterChart)
	case path == nil:
		return blocked("it is unreachable: no value of chart "+f.Origin.Chart.Name+" sets it", afterChart)
	case !IsSameAmount(result.Plain[f.Field()], f.Container.In(f.Section).Text(f.Resource)):
		return &Location{Obstacle: Overridden(f.Workload), ValuesPath: path}
	}
	found := &Location{ValuesPath: path, Block: blockOf(f, path, result)}
	layers := l.layersOf(f.Workload)
	chosen, cause, fix := choose(layers, path, result.Values)
	if chosen == nil {
		if fix = "set " + path.String() + " " + fix; len(found.Block) > 0 {
			fix += ", and write out the rest of that block, since one value ends the chart's preset"
		}
		found.Obstacle = blocked(cause, fix).Obstacle
		return l.intern(found, fmt.Sprintf("%p", f.Release), path.String())
	}
	found.Address = chosen.Below(path[len(chosen.prefix):]...)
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

// choose returns the most specific layer in which a value would be in effect, or why there is none.
func choose(layers []layer, path probe.Path, effective *yaml.Node) (chosen *layer, cause, fix string) {
	setter := setterOf(layers, path)
	eligible := layers[max(setter, 0):]
	if hasList(effective, path) {
		if setter < 0 {
			return nil, "it is in a list of the chart's, which Helm replaces whole",
				"in a copy of that list in the chart's values"
		}
		eligible = eligible[:1]
	}
	if setter >= 0 && layers[setter].fixed == "" && isPlaceholder(layers[setter].at(path)) {
		return nil, layers[setter].File + " has a placeholder for it", "where that gets its value"
	}
	var best []int
	for i := range eligible {
		layer := &eligible[i]
		isSetter := setter >= 0 && i == 0
		if layer.fixed != "" || !isSetter && layer.onlyIfSet || !layer.covers(path) {
			continue
		}
		if score := layer.score(path, isSetter); slices.Compare(score, best) >= 0 {
			chosen, best = layer, score
		}
	}
	switch {
	case chosen != nil:
		return chosen, "", ""
	case len(eligible) == 0:
		return nil, "only the chart has values, and those are never edited", "in a file, and pass that with --values"
	case setter >= 0:
		return nil, "it is set in " + layers[setter].fixed, layers[setter].advice()
	}
	last := eligible[len(eligible)-1]
	return nil, "its values are in " + cmp.Or(last.fixed, "no file here"), last.advice()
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

func hasList(values *yaml.Node, path probe.Path) bool {
	for i := range path {
		if yaml.Elements(path[:i].In(values)) != nil {
			return true
		}
	}
	return false
}

func isPlaceholder(n *yaml.Node) bool {
	_, err := quantity.Parse(yaml.Text(n))
	return yaml.Text(n) != "" && err != nil
}
