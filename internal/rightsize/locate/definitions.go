package locate

import (
	"cmp"
	"slices"

	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/rightsize/probe"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/yaml"
)

// definitions reads files as they are written, with no patch and no substitution, and each of them once.
type definitions struct {
	// objects has them by file and line.
	objects map[string]map[int]*yaml.Node
	files   map[string]layer
}

// tree returns nil if the file does not have the object.
func (d definitions) tree(definition *kube.Object) *yaml.Node {
	file := definition.Position.File
	if d.objects[file] == nil {
		d.objects[file] = map[int]*yaml.Node{}
		data, _ := (&source.Disk{}).ReadFile(file)
		documents, _ := manifest.Reader{Keep: func(*kube.Object) bool { return true }}.Read(file, data)
		for _, item := range manifest.Items(documents) {
			d.objects[file][item.Position.Line] = item.Node
		}
	}
	return d.objects[file][definition.Position.Line]
}

// wholeFile returns the first document of a file that is not empty.
func (d definitions) wholeFile(file string) layer {
	if _, known := d.files[file]; !known {
		data, _ := (&source.Disk{}).ReadFile(file) // editing it will say what is wrong
		text, _ := yaml.ToUTF8(file, data)
		var root *yaml.Node
		at := finding.Position{File: file, Line: 1}
		for _, chunk := range yaml.Split(text) {
			at.Line = chunk.Line
			if root, _ = yaml.ParseOne(file, chunk.Text); !yaml.IsNull(root) {
				break
			}
		}
		d.files[file] = layer{Address: change.Address{Position: at}, values: cmp.Or(root, yaml.Map())}
	}
	return d.files[file]
}

// layersIn returns the places in which a field of an object is written, or could be: its own file, and its patches'.
func (d definitions) layersIn(holder *kube.Object, field ...string) (layers []layer) {
	for i, definition := range definitionsOf(holder) {
		root := d.tree(definition)
		found := layer{
			Address: change.Address{Position: definition.Position, Object: definition.Ref, Path: slices.Clone(field)},
			values:  probe.Path(field).In(root),
		}
		// A patch replaces a list or a text whole, so it must have that already.
		if root == nil || found.values == nil && i > 0 && holder.GroupKind() != kube.HelmReleaseKind {
			continue
		}
		// Values that are given as text replace all earlier ones.
		if found.values != nil && found.values.Kind == yaml.ScalarNode {
			found.values, _ = yaml.ParseOne("", []byte(found.values.Value))
			layers = nil
		}
		layers = append(layers, found)
	}
	return layers
}
