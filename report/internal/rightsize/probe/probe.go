// Package probe finds which of a chart's values sets each request and limit. It knows no chart:
// it puts a different marker at each path that might be one, renders, and sees where the markers land.
package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/quantity"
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

// Result is what a probe has found.
type Result struct {
	// Paths has the value behind each field that a marker reached.
	Paths map[Field]Path
	// Values are those in effect: the chart's own, and then each layer.
	Values *yaml.Node
	// Plain is the render as it is, and Marked the one with the markers.
	Plain, Marked Fields
	// Err is why the chart did not render with any marker.
	Err error
}

// mostRenders bounds the search for the candidates that a chart fails on.
const mostRenders = 32

type prober struct {
	run     *source.Run
	release *source.Release
	*Result
	renders int
}

// Release probes the likely paths. If those leave one of the wanted fields unreached, it also tries guesses.
func Release(run *source.Run, release *source.Release, wanted []Field) *Result {
	parts := helm.Parts(release.Chart)
	p := &prober{run: run, release: release, Result: &Result{Values: effectiveValues(parts, release.Layers)}}
	p.Plain = FieldsOf(manifest.Items(release.Documents))
	likely := p.search(likelyCandidates(parts, p.Values))
	if slices.ContainsFunc(wanted, func(f Field) bool { return p.Paths[f] == nil }) {
		if guesses := guessedCandidates(p.Values, wanted, likely); len(guesses) > 0 {
			p.search(slices.Concat(likely, guesses))
		}
	}
	return p.Result
}

func effectiveValues(parts []helm.Part, layers []source.Layer) *yaml.Node {
	merged := yaml.Map()
	add := func(key []string, data []byte) {
		values, err := helm.ParseValues(data)
		if err != nil {
			return // Helm has taken it, but it gives no hint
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

// search renders with all the candidates that the chart takes, and returns those.
func (p *prober) search(candidates []candidate) []candidate {
	if len(candidates) == 0 || p.try(candidates) {
		return candidates
	}
	kept := p.accepted(nil, candidates)
	if len(kept) > 0 {
		p.try(kept)
	}
	return kept
}

// accepted halves some candidates that fail together, until it has those that render beside the ones that are kept already.
func (p *prober) accepted(kept, failing []candidate) []candidate {
	if len(failing) < 2 {
		return kept
	}
	for half := range slices.Chunk(failing, (len(failing)+1)/2) {
		switch {
		case p.renders >= mostRenders:
		case p.try(slices.Concat(kept, half)):
			kept = slices.Concat(kept, half)
		default:
			kept = p.accepted(kept, half)
		}
	}
	return kept
}

// firstMarker is far above any real size, so that what a chart derives from one differs too.
const firstMarker = 700_001

// try renders with markers, and keeps what it finds if that works. Each limit gets a larger one than its request.
func (p *prober) try(candidates []candidate) bool {
	values, byMarker := yaml.Map(), map[int64]Path{}
	for _, c := range candidates {
		for _, leaf := range c.leaves() {
			marker := firstMarker + int64(len(byMarker))
			if strings.Contains(strings.ToLower(leaf.path.String()), "limit") {
				marker += firstMarker
			}
			text := fmt.Sprint(marker, leaf.unit)
			amount, _ := quantity.Parse(text) // it is one
			byMarker[amount.MilliValue()] = leaf.path
			set(values, p.Values, leaf.path, yaml.String(text))
		}
	}
	p.renders++
	documents, err := p.release.Render(p.run, values, false)
	if err != nil {
		if p.Paths == nil {
			p.Err = err
		}
		return false
	}
	p.Paths, p.Marked, p.Err = map[Field]Path{}, FieldsOf(manifest.Items(documents)), nil
	for field, text := range p.Marked {
		if !field.IsSize() {
			continue
		}
		if amount, err := quantity.Parse(text); err == nil && byMarker[amount.MilliValue()] != nil {
			p.Paths[field] = byMarker[amount.MilliValue()]
		}
	}
	return true
}

// Overlay returns values that set some paths. Helm replaces a list whole, so one on the way is copied.
func (r *Result) Overlay(settings []Setting) *yaml.Node {
	values := yaml.Map()
	for _, s := range settings {
		set(values, r.Values, s.Path, yaml.String(s.Value))
	}
	return values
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

// IsDerived reports whether the chart works a heap out from a container's size, so that it is not fixed.
func (r *Result) IsDerived(heap kube.Heap) bool {
	figure := heap.Setting[strings.LastIndexAny(heap.Setting, "= ")+1:]
	for field, text := range r.Plain {
		if marked := r.Marked[field]; marked != "" && !field.IsSize() && strings.Contains(text, figure) && !strings.Contains(marked, figure) {
			return true
		}
	}
	return false
}
