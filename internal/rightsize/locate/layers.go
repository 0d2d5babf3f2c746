package locate

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A layer is one place in one file that holds values of a release, or could.
type layer struct {
	change.Address
	// values are as the file has them.
	values *yaml.Node
	// rank is source.Layer.Rank.
	rank int
	// only, if set, has the top-level keys that may be written.
	only []string
	// fixed names a layer that cannot be edited, and is empty for any other.
	fixed string
	// hidden is true if only the cluster knows its values.
	hidden bool
}

func (l layer) takes(path probe.Path) bool {
	return l.fixed == "" && (l.only == nil || slices.Contains(l.only, path[0]))
}

// sets reports whether the layer decides a value: by having it, or by replacing something above it.
func (l layer) sets(path probe.Path) bool {
	for i := range path {
		if n := path[:i+1].In(l.values); n != nil && !yaml.IsMap(n) {
			return true
		}
	}
	return false
}

// has counts the steps of a path that the layer has.
func (l layer) has(path probe.Path) (steps int) {
	for steps <= len(path) && path[:steps].In(l.values) != nil {
		steps++
	}
	return steps
}

// layersOf returns the layers of a workload's release, lowest precedence first.
func (l *Locator) layersOf(w *Workload) []layer {
	if _, known := l.layers[w.Release]; known || w.Release == nil {
		return l.layers[w.Release]
	}
	layers := l.wrapper(w)
	for _, from := range w.Release.Layers {
		for _, found := range l.expand(w, from) {
			found.rank += from.Rank
			layers = append(layers, found)
		}
	}
	for i, found := range layers {
		switch {
		case found.fixed != "":
		case yaml.Get(found.values, "sops", "mac") != nil:
			layers[i].fixed = "the encrypted file " + found.File
		default:
			layers[i].fixed = l.readOnly(found.File)
		}
	}
	l.layers[w.Release] = layers
	return layers
}

// wrapper returns the values that a chart of the checkout gives to its dependencies. They are the team's own,
// unless kustomize may have downloaded the chart.
func (l *Locator) wrapper(w *Workload) []layer {
	file := filepath.Join(w.Release.Folder, "values.yaml")
	if w.Release.Folder == "" || isKustomized(w.Object) || l.readOnly(file) != "" {
		return nil
	}
	found := l.definitions.wholeFile(file)
	for _, part := range helm.Parts(w.Release.Chart) {
		found.rank, found.only = -1, append(found.only, part.Key[:min(1, len(part.Key))]...)
	}
	if len(found.only) == 0 {
		return nil
	}
	return []layer{found}
}

// dataFile returns the file that a generator has read a ConfigMap's values from, or "".
func dataFile(from source.Layer) string {
	if from.Holder == nil || from.Holder.Origin == nil {
		return ""
	}
	return from.Holder.Origin.DataFiles[from.Path[len(from.Path)-1]]
}

// expand returns the places in which a source.Layer is written.
func (l *Locator) expand(w *Workload, from source.Layer) (layers []layer) {
	var name string
	switch holder, file := from.Holder, cmp.Or(from.File, dataFile(from)); {
	case from.Fixed != "":
		name = from.Fixed
	case file != "":
		return []layer{l.definitions.wholeFile(file)}
	case holder == nil:
		return []layer{l.definitions.wholeFile(from.Entry.File).below(from.Path...)}
	case holder.IsFromChart():
		name = "a chart's template, " + holder.Origin.Position().String()
	case isFromApplicationSet(holder):
		name = "the template of " + holder.Origin.Step.Deployer.String()
	default:
		name = strings.Join(from.Path, ".") + " of " + holder.String()
		layers = l.definitions.layersIn(holder, from.Path...)
	}
	if len(layers) > 0 {
		return layers
	}
	values, _ := helm.ParseValues(from.Data) // Helm has accepted them
	layers = []layer{{values: values, fixed: name, hidden: from.Hidden}}
	if w.Parent != nil && from.Holder == w.Deployer.Object {
		layers = append(layers, l.passedOn(w, values)...)
	}
	return layers
}

func (l layer) below(path ...string) layer {
	l.Address, l.values = l.Below(path...), probe.Path(path).In(l.values)
	return l
}

// passedOn returns where a chart of deployers has the values of one: the largest map that arrives whole, in the entry
// with the deployer's name. Like any place, that only counts once a build bears it out.
func (l *Locator) passedOn(w *Workload, arrived *yaml.Node) []layer {
	files := []string{filepath.Join(w.Parent.Folder, "values.yaml")}
	for _, from := range w.Parent.Layers {
		files = append(files, from.File)
	}
	for _, file := range slices.Backward(files) {
		var best layer
		if file == "" || w.Parent.Folder == "" && file == "values.yaml" {
			continue
		}
		for _, entry := range entriesNamed(l.definitions.wholeFile(file), w.Deployer.Name) {
			for key, values := range yaml.Pairs(entry.values) {
				if yaml.IsMap(values) && isWithin(values, arrived) &&
					(best.values == nil || len(values.Content) > len(best.values.Content)) {
					best = entry.below(key.Value)
				}
			}
		}
		if best.values != nil {
			return []layer{best}
		}
	}
	return nil
}

// entriesNamed returns the maps under a key of some name, and the elements of lists with that name.
func entriesNamed(in layer, name string) (entries []layer) {
	for i, element := range yaml.Elements(in.values) {
		if yaml.Text(element, "name") == name {
			entries = append(entries, in.below(strconv.Itoa(i)))
		}
	}
	for key := range yaml.Pairs(in.values) {
		if key.Value == name {
			entries = append(entries, in.below(name))
		} else {
			entries = append(entries, entriesNamed(in.below(key.Value), name)...)
		}
	}
	return entries
}

// isWithin reports whether another map has all the keys of one, to any depth.
func isWithin(one, other *yaml.Node) bool {
	for key, value := range yaml.Pairs(one) {
		if found := yaml.Get(other, key.Value); !yaml.IsNull(value) && (found == nil || !isWithin(value, found)) {
			return false
		}
	}
	return true
}

// makesSeveral reports whether an ApplicationSet has more than one app with workloads in one cluster.
func (l *Locator) makesSeveral(set *kube.Object) bool {
	if l.several == nil {
		type apps struct {
			set     *kube.Object
			cluster string
		}
		first := map[apps]*kube.Object{}
		l.several = map[*kube.Object]bool{}
		for _, w := range l.workloads {
			for _, app := range w.Deployers() {
				if isFromApplicationSet(app) {
					key := apps{app.Origin.Step.Deployer, w.ClusterName()}
					first[key] = cmp.Or(first[key], app)
					l.several[key.set] = l.several[key.set] || first[key] != app
				}
			}
		}
	}
	return l.several[set]
}

func isFromApplicationSet(o *kube.Object) bool {
	return o.Origin != nil && o.Origin.Written == nil && o.Origin.Step.Kind == kube.ApplicationSetKind.Kind
}
