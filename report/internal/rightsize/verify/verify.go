// Package verify builds the sources again with the edits, since patches, replacements and templates can hide an edit
// or spread it.
package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/probe"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
)

// Rebuilt is a load, and what it would be with the drafts.
type Rebuilt struct {
	before, after index
}

type index struct {
	objects map[sources.Identity]*kube.Object
	charts  map[*kube.Chart][]*manifest.Item
}

func newIndex(input *source.Input) index {
	c := index{map[sources.Identity]*kube.Object{}, map[*kube.Chart][]*manifest.Item{}}
	for _, item := range input.Items() {
		c.objects[sources.IdentityOf(item.Object)] = item.Object
		if item.IsFromChart() {
			c.charts[item.Origin.Chart] = append(c.charts[item.Origin.Chart], item)
		}
	}
	return c
}

// Rebuild loads again, through every layer, and writes nothing.
func Rebuild(ctx context.Context, load *sources.Load, drafts []edit.Draft) (*Rebuilt, error) {
	loader := load.Loader
	loader.Drafts = map[string][]byte{}
	for _, draft := range drafts {
		loader.Drafts[source.Canonical(draft.Path)] = draft.After
	}
	paths := slices.DeleteFunc(slices.Clone(load.Paths), func(path string) bool { return path == "-" })
	input, err := loader.Load(ctx, paths)
	if err != nil {
		return nil, err
	}
	if input.Findings.Failed() {
		isNoError := func(f finding.Finding) bool { return f.Severity != finding.Error }
		return nil, slices.DeleteFunc(input.Findings.Sorted(), isNoError)
	}
	return &Rebuilt{newIndex(load.Input), newIndex(input)}, nil
}

// Template returns what one of a workload's templates would be, or nil if it would be gone.
func (r *Rebuilt) Template(w *sources.Workload, like *kube.Template) *kube.Template {
	switch o := r.after.objects[sources.IdentityOf(w.Object)]; {
	case o == nil || o.Pods == nil:
		return nil
	case like.Path == kube.OwnResourcesPath:
		return o.Pods.OwnResourcesTemplate(like.Containers[0].Name)
	default:
		return o.Pods.Template(like.Path)
	}
}

// SideEffect returns a field that the edits would change in a workload's release, and that is neither one of the
// sizes that the caller checks, nor derived from a size.
//
// A field that the chart derives from a size, or draws at random, differs again in the probe's render, which has
// other sizes. A field that changes merely because a key is now set is the same in both.
func (r *Rebuilt) SideEffect(
	w *sources.Workload, probed *probe.Result, checked map[probe.Field]bool,
) (_ probe.Field, found bool) {
	rebuilt := r.after.objects[sources.IdentityOf(w.Object)]
	if rebuilt == nil || !rebuilt.IsFromChart() {
		return probe.FieldOf(w.Ref, "metadata", "name"), true
	}
	before := probe.FieldsOf(r.before.charts[w.Origin.Chart])
	after := probe.FieldsOf(r.after.charts[rebuilt.Origin.Chart])
	dropRenamed(before, after, probed.Marked)
	isExplained := func(field probe.Field) bool {
		if field.IsSize() {
			return probed.Paths[field] != nil
		}
		return after[field] != probed.Marked[field]
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var effects []probe.Field
	for field := range all {
		if before[field] != after[field] && !checked[field] && !isExplained(field) {
			effects = append(effects, field)
		}
	}
	if len(effects) == 0 {
		return probe.Field{}, false
	}
	return slices.MinFunc(effects, func(a, b probe.Field) int { return cmp.Compare(a.String(), b.String()) }), true
}

// dropRenamed removes the objects whose names hold a hash or a random word.
// It recognises them by their kind, which has a new name in each render.
func dropRenamed(before, after, marked probe.Fields) {
	isIn := func(fields probe.Fields, f probe.Field) bool {
		return fields[probe.Field{Kind: f.Kind, Name: f.Name, Path: "kind"}] != ""
	}
	renamed := map[string]bool{}
	for field := range after {
		if !isIn(before, field) && !isIn(marked, field) {
			renamed[field.Kind] = true
		}
	}
	old := maps.Clone(before)
	maps.DeleteFunc(before, func(f probe.Field, _ string) bool { return renamed[f.Kind] && !isIn(after, f) })
	maps.DeleteFunc(after, func(f probe.Field, _ string) bool { return renamed[f.Kind] && !isIn(old, f) })
}
