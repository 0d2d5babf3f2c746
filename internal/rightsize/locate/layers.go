package locate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/manifest"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A layer is one place in one file that holds values of a release, or could.
type layer struct {
	change.Address
	// values are as the file has them, and belong at prefix: a JSON patch sets only a part of the values.
	values *yaml.Node
	prefix probe.Path
	// depth grows from a base to the overlays above it. rank is source.Layer.Rank.
	depth, rank int
	// onlyIfSet is true if other releases may share the layer. Its values may change, but none is added.
	onlyIfSet bool
	// fixed names a layer that cannot be edited, and is empty for any other.
	fixed string
	// isTemplate is true if it may make the values of other apps too.
	isTemplate bool
	// hidden is true if only the cluster knows its values.
	hidden bool
}

// advice says where to set a value by hand.
func (l layer) advice() string {
	if l.isTemplate {
		return "in the values of this app alone"
	}
	return "there"
}

func (l layer) covers(path probe.Path) bool {
	return len(l.prefix) <= len(path) && slices.Equal(l.prefix, path[:len(l.prefix)])
}

// at returns what the layer has at a path that it covers.
func (l layer) at(path probe.Path) *yaml.Node { return path[len(l.prefix):].In(l.values) }

// sets reports whether the layer decides a value: by having it, or by replacing something above it.
func (l layer) sets(path probe.Path) bool {
	if !l.covers(path) {
		return false
	}
	for i := len(l.prefix) + 1; i <= len(path); i++ {
		if n := l.at(path[:i]); n != nil && !yaml.IsMap(n) {
			return true
		}
	}
	return len(l.prefix) > 0
}

// score is higher for a better place to write a value. Among equally specific layers it prefers the one that sets
// the value, and then the one that has most of the path.
func (l layer) score(path probe.Path, isSetter bool) []int {
	present := 0
	for i := len(l.prefix); i <= len(path) && l.at(path[:i]) != nil; i++ {
		present = i + 1
	}
	if isSetter {
		present = len(path) + 2
	}
	return []int{l.depth, l.rank, present}
}

// layersOf returns the layers of a workload's release, lowest precedence first.
func (l *Locator) layersOf(w *Workload) []layer {
	if _, known := l.layers[w.Release]; known || w.Release == nil {
		return l.layers[w.Release]
	}
	var layers []layer
	for _, from := range w.Release.Layers {
		for _, found := range l.expand(from) {
			found.rank += from.Rank
			if found.fixed == "" {
				found.fixed = l.uneditable(found)
				depth := depthOf(w, found.File)
				found.depth = max(0, depth)
				found.onlyIfSet = found.onlyIfSet || depth < 0 || l.isShared(w, found)
			}
			layers = append(layers, found)
		}
	}
	l.layers[w.Release] = layers
	return layers
}

// uneditable names a file that must not be edited, or returns "".
func (l *Locator) uneditable(found layer) string {
	if yaml.Get(found.values, "sops", "mac") != nil {
		return "the encrypted file " + found.File
	}
	return l.readOnly(found.File)
}

// depthOf counts the builds from a release out to the one that reads a file.
// It is -1 for a file of a component, which is on no object's chain.
func depthOf(w *Workload, file string) int {
	depth := 0
	for step := range w.Chain() {
		if step.Position.File == file || slices.Contains(step.Files, file) {
			return max(depth, 1)
		}
		depth++
	}
	// A ConfigMap of values may be built apart from its release.
	isIn := func(patch *kube.Object) bool { return patch.Position.File == file }
	if w.Deployer != nil && w.Deployer.Origin != nil && slices.ContainsFunc(w.Deployer.Origin.Patches, isIn) {
		return -1
	}
	return 1
}

// isShared reports whether a values file also serves other deployers' releases,
// and the workload's own deployer could hold the values instead.
func (l *Locator) isShared(w *Workload, found layer) bool {
	if l.readers == nil {
		l.readers = map[string]map[finding.Position]bool{}
		for _, other := range l.workloads {
			l.addReader(other)
		}
	}
	return w.Deployer != nil && !w.Deployer.IsFromChart() && len(l.readers[found.File]) > 1
}

func (l *Locator) addReader(w *Workload) {
	if w.Deployer == nil {
		return
	}
	deployer := w.Deployer.Object.Written().Position
	for _, from := range w.Release.Layers {
		file := from.File
		if from.Holder != nil && from.Holder != w.Deployer.Object {
			file = cmp.Or(dataFile(from), from.Holder.Written().Position.File)
		}
		if file == "" || file == deployer.File {
			continue
		}
		if l.readers[file] == nil {
			l.readers[file] = map[finding.Position]bool{}
		}
		l.readers[file][deployer] = true
	}
}

// dataFile returns the file that a generator has read a ConfigMap's values from, or "".
func dataFile(from source.Layer) string {
	if from.Holder == nil || from.Holder.Origin == nil {
		return ""
	}
	return from.Holder.Origin.DataFiles[from.Path[len(from.Path)-1]]
}

// expand returns the places in which a source.Layer is written.
func (l *Locator) expand(from source.Layer) []layer {
	values, _ := helm.ParseValues(from.Data) // Helm has accepted them
	fixed := func(name string) []layer { return []layer{{values: values, fixed: name, hidden: from.Hidden}} }
	holder := from.Holder
	file := cmp.Or(from.File, dataFile(from))
	switch {
	case from.Fixed != "":
		return fixed(from.Fixed)
	case file != "":
		return []layer{l.definitions.wholeFile(file)}
	case holder == nil:
		at, root := l.definitions.document(from.Entry.File)
		return []layer{{Address: change.Address{Position: at, Path: from.Path}, values: probe.Path(from.Path).In(root)}}
	case holder.IsFromChart():
		return []layer{{values: values, fixed: "a chart's template, " + holder.Origin.Position().String(), isTemplate: true}}
	case isFromApplicationSet(holder):
		deployer := holder.Origin.Step.Deployer
		layers := l.definitions.layersIn(deployer, slices.Concat([]string{"spec", "template"}, from.Path))
		// One template feeds many applications, so any file of values is more specific.
		for i := range layers {
			layers[i].rank--
		}
		if len(layers) == 0 || l.makesSeveral(deployer) {
			return []layer{{values: values, fixed: "the template of " + deployer.String(), isTemplate: true}}
		}
		return layers
	default:
		name := strings.Join(from.Path, ".") + " of " + holder.String()
		return orFixed(l.definitions.layersIn(holder, from.Path), fixed(name))
	}
}

// makesSeveral reports whether an ApplicationSet has more than one app with a chart in one cluster.
func (l *Locator) makesSeveral(set *kube.Object) bool {
	if l.several == nil {
		type apps struct {
			set     *kube.Object
			cluster string
		}
		first := map[apps]*manifest.Item{}
		l.several = map[*kube.Object]bool{}
		for _, w := range l.workloads {
			if w.Deployer != nil && isFromApplicationSet(w.Deployer.Object) {
				key := apps{w.Deployer.Origin.Step.Deployer, w.ClusterName()}
				first[key] = cmp.Or(first[key], w.Deployer)
				l.several[key.set] = l.several[key.set] || first[key] != w.Deployer
			}
		}
	}
	return l.several[set]
}

func isFromApplicationSet(o *kube.Object) bool {
	return o.Origin != nil && o.Origin.Written == nil && o.Origin.Step.Kind == kube.ApplicationSetKind.Kind
}

func orFixed(layers, fixed []layer) []layer {
	if len(layers) == 0 {
		return fixed
	}
	return layers
}
