// Package probe finds which of a chart's values sets each request and limit. It knows no chart:
// it puts a different marker at each path that might be one, renders, and sees where the markers land.
package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Result is what a probe has found.
type Result struct {
	// Paths has the value behind each field that a marker reached.
	Paths map[Field]Path
	// Values are those in effect: the chart's own, and then each layer.
	Values *yaml.Node
	// Plain is the render as it is.
	Plain Fields
	// Err is why the chart did not render with any marker.
	Err error
}

// maxRenders bounds the search for the candidates that a chart fails on.
const maxRenders = 32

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

// search renders with all the candidates that the chart takes, and returns those.
func (p *prober) search(candidates []candidate) []candidate {
	if len(candidates) == 0 || p.try(candidates) {
		return candidates
	}
	kept := p.bisect(nil, candidates)
	if len(kept) > 0 {
		p.try(kept)
	}
	return kept
}

// bisect halves candidates that fail together. It returns kept, and those of them that render along with kept.
func (p *prober) bisect(kept, failing []candidate) []candidate {
	if len(failing) < 2 {
		return kept
	}
	for half := range slices.Chunk(failing, (len(failing)+1)/2) {
		switch {
		case p.renders >= maxRenders:
		case p.try(slices.Concat(kept, half)):
			kept = slices.Concat(kept, half)
		default:
			kept = p.bisect(kept, half)
		}
	}
	return kept
}

// firstMarker is far above any real size, so that what a chart derives from one differs too.
const firstMarker = 700_001

// try renders with a marker at each candidate, and keeps the result if that works.
// Each limit gets a larger marker than its request.
func (p *prober) try(candidates []candidate) bool {
	values := yaml.Map()
	byMarker := map[int64]Path{}
	for _, c := range candidates {
		for _, leaf := range c.leaves() {
			marker := firstMarker + int64(len(byMarker))
			if strings.Contains(strings.ToLower(leaf.path.String()), "limit") {
				marker += firstMarker
			}
			text := fmt.Sprint(marker, leaf.unit)
			amount, _ := quantity.Parse(text) // a marker is always valid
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
	p.Err = nil
	p.Paths = map[Field]Path{}
	for field, text := range FieldsOf(manifest.Items(documents)) {
		if !field.IsSize() {
			continue
		}
		if amount, err := quantity.Parse(text); err == nil && byMarker[amount.MilliValue()] != nil {
			p.Paths[field] = byMarker[amount.MilliValue()]
		}
	}
	return true
}
