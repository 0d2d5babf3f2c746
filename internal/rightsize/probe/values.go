package probe

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Path leads to one of a chart's values. An index is written as a number.
type Path []string

// String writes it as --set takes it.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if _, err := strconv.Atoi(step); err == nil {
			text.WriteString("[" + step + "]")
		} else {
			text.WriteString("." + strings.ReplaceAll(step, ".", `\.`))
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// In returns the node at the path, or nil.
func (p Path) In(n *yaml.Node) *yaml.Node {
	for _, step := range p {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(yaml.Elements(n)) {
			n = n.Content[i]
		} else {
			n = yaml.Get(n, step)
		}
	}
	return n
}

func (p Path) below(steps ...string) Path { return slices.Concat(p, steps) }

func effectiveValues(parts []helm.Part, layers []source.Layer) *yaml.Node {
	merged := yaml.Map()
	add := func(key []string, data []byte) {
		values, err := helm.ParseValues(data)
		if err != nil {
			return // Helm has accepted it, so only its hints are lost
		}
		for _, step := range slices.Backward(key) {
			values = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{yaml.String(step), values}}
		}
		merged = yaml.Merge(merged, values)
	}
	for _, part := range parts {
		add(part.Key, part.Files["values.yaml"])
	}
	for _, layer := range layers {
		add(nil, layer.Data)
	}
	return merged
}

// PathsByValue returns the paths at which each scalar stands among a release's values.
func PathsByValue(release *source.Release) map[string][]Path {
	paths := map[string][]Path{}
	walk(effectiveValues(helm.Parts(release.Chart), release.Layers), nil, func(n *yaml.Node, path Path) {
		if text := yaml.Text(n); text != "" {
			paths[text] = append(paths[text], path)
		}
	})
	return paths
}

// HasIndex reports whether the path leads through a list.
func (p Path) HasIndex() bool {
	return slices.ContainsFunc(p, func(step string) bool {
		_, err := strconv.Atoi(step)
		return err == nil
	})
}

// Setting is a value at a path.
type Setting struct {
	Path  Path
	Value string
}

func set(values, effective *yaml.Node, path Path, value *yaml.Node) {
	n := values
	for i, step := range path[:len(path)-1] {
		next := Path{step}.In(n)
		if yaml.IsNull(next) || next.Kind == yaml.ScalarNode {
			next = yaml.Map()
			if list := path[:i+1].In(effective); yaml.Elements(list) != nil {
				next = clone(list)
			}
			yaml.Set(n, step, next)
		}
		n = next
	}
	yaml.Set(n, path[len(path)-1], value)
}

func clone(n *yaml.Node) *yaml.Node {
	copied := *n
	copied.Content = nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, clone(child))
	}
	return &copied
}
