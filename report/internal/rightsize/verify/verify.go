// Package verify builds the sources again with edits, since patches, replacements and templates can hide an edit or spread it.
package verify

import (
	"cmp"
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
	before, after catalogue
}

type catalogue struct {
	objects map[sources.Identity]*kube.Object
	charts  map[*kube.Chart][]*manifest.Item
}

func catalogueOf(input *source.Input) catalogue {
	c := catalogue{map[sources.Identity]*kube.Object{}, map[*kube.Chart][]*manifest.Item{}}
	for _, item := range input.Items() {
		c.objects[sources.IdentityOf(item.Object)] = item.Object
		if item.IsFromChart() {
			c.charts[item.Origin.Chart] = append(c.charts[item.Origin.Chart], item)
		}
	}
	return c
}

// Rebuild loads again, through every layer, and writes nothing.
func Rebuild(load *sources.Load, drafts []edit.Draft) (*Rebuilt, error) {
	loader := load.Loader
	loader.Drafts = map[string][]byte{}
	for _, draft := range drafts {
		loader.Drafts[source.Canonical(draft.Path)] = draft.After
	}
	input, err := loader.Load(slices.DeleteFunc(slices.Clone(load.Paths), func(path string) bool { return path == "-" }))
	if err == nil && input.Findings.Failed() {
		err = slices.DeleteFunc(input.Findings.Sorted(), func(f finding.Finding) bool { return f.Severity != finding.Error })
	}
	if err != nil {
		return nil, err
	}
	return &Rebuilt{catalogueOf(load.Input), catalogueOf(input)}, nil
}

// Template returns what one of a workload's templates would be, or nil if it would be gone.
func (r *Rebuilt) Template(w *sources.Workload, like *kube.Template) *kube.Template {
	switch o := r.after.objects[sources.IdentityOf(w.Object)]; {
	case o == nil || o.Pods == nil:
		return nil
	case like.Path == kube.OperatorPath:
		return o.Pods.OperatedTemplate(like.Containers[0].Name)
	default:
		return o.Pods.Template(like.Path)
	}
}

// SideEffect returns a field that the edits would change in a workload's release, and that is neither one of the
// sizes that the caller checks, nor derived from a size.
//
// What the chart derives, or draws at random, differs again in the probe's render, where the sizes are others.
// What comes of a key merely being there is the same in both.
func (r *Rebuilt) SideEffect(w *sources.Workload, probed *probe.Result, checked map[probe.Field]bool) (_ probe.Field, found bool) {
	twin := r.after.objects[sources.IdentityOf(w.Object)]
	if twin == nil || !twin.IsFromChart() {
		return probe.FieldOf(w.Ref, "metadata", "name"), true
	}
	before, after := probe.FieldsOf(r.before.charts[w.Origin.Chart]), probe.FieldsOf(r.after.charts[twin.Origin.Chart])
	dropRenamed(before, after, probed.Marked)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var effects []probe.Field
	for field := range all {
		switch {
		case before[field] == after[field], checked[field]:
		case field.IsSize() && probed.Paths[field] == nil, !field.IsSize() && after[field] == probed.Marked[field]:
			effects = append(effects, field)
		}
	}
	if len(effects) == 0 {
		return probe.Field{}, false
	}
	return slices.MinFunc(effects, func(a, b probe.Field) int { return cmp.Compare(a.String(), b.String()) }), true
}

// dropRenamed leaves out the objects whose names hold a hash or a random word: those of a kind that has a new name in each render.
func dropRenamed(before, after, marked probe.Fields) {
	isIn := func(fields probe.Fields, f probe.Field) bool {
		return fields[probe.Field{Kind: f.Kind, Name: f.Name, Path: "kind"}] != ""
	}
	renamed := map[string]bool{}
	for field := range after {
		renamed[field.Kind] = renamed[field.Kind] || !isIn(before, field) && !isIn(marked, field)
	}
	old := maps.Clone(before)
	maps.DeleteFunc(before, func(f probe.Field, _ string) bool { return renamed[f.Kind] && !isIn(after, f) })
	maps.DeleteFunc(after, func(f probe.Field, _ string) bool { return renamed[f.Kind] && !isIn(old, f) })
}
