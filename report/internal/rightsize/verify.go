package rightsize

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
	"github.com/vpagen/vpagen/report/internal/rightsize/probe"
	"github.com/vpagen/vpagen/report/internal/rightsize/sources"
	"github.com/vpagen/vpagen/report/internal/rightsize/verify"
)

// A verifier compares what the drafts build with what was decided, and corrects the places where the two differ.
type verifier struct {
	*planner
	// moved has the figures whose place was corrected. None moves twice, so that the rounds come to an end.
	moved map[**decide.Place]bool
	// corrections are applied after all comparisons, since each would distort the next comparison.
	corrections []func()
	// edited has the canonical paths of the drafts.
	edited map[string]bool
	// releases has the subjects of each release.
	releases map[*source.Release][]*subject
}

func newVerifier(p *planner) *verifier {
	releases := map[*source.Release][]*subject{}
	for _, group := range byRelease(p.subjects) {
		releases[group[0].source.Release] = group
	}
	return &verifier{planner: p, moved: map[**decide.Place]bool{}, releases: releases}
}

// run reports whether the drafts build what was decided.
func (r *verifier) run(drafts []edit.Draft) (ok bool, _ error) {
	r.corrections = nil
	r.edited = map[string]bool{}
	for _, draft := range drafts {
		r.edited[r.files.Canonical(draft.Path)] = true
	}
	// The subjects of one load are adjacent.
	for start := 0; start < len(r.subjects); {
		load := r.subjects[start].source.Load
		end := start
		for end < len(r.subjects) && r.subjects[end].source.Load == load {
			end++
		}
		if err := r.compare(load, r.subjects[start:end], drafts); err != nil {
			return false, err
		}
		start = end
	}
	for _, correct := range r.corrections {
		correct()
	}
	return len(r.corrections) == 0, nil
}

func (r *verifier) compare(load *sources.Load, subjects []*subject, drafts []edit.Draft) error {
	if len(load.Input.Builds) == 0 {
		return nil
	}
	rebuilt, err := verify.Rebuild(r.set.Context, load, drafts)
	if err != nil {
		if r.blockRejectedByCharts(subjects) {
			return nil
		}
		return fmt.Errorf("with the edits the sources no longer build, so nothing was written: %w", err)
	}
	before := len(r.corrections)
	for _, s := range subjects {
		if s.source.Build != nil {
			r.compareSizes(s, rebuilt.Template(s.source, s.Template))
		}
	}
	// A size that landed in the wrong place would show as a side effect too.
	if len(r.corrections) == before {
		r.findSideEffects(subjects, rebuilt)
	}
	return nil
}

// blockRejectedByCharts renders each edited release alone, and blocks the changes that its chart rejects.
// It reports whether there were any.
func (r *verifier) blockRejectedByCharts(subjects []*subject) (found bool) {
	source.WithRun(r.set.Context, func(run *source.Run) {
		for _, group := range byRelease(subjects) {
			if r.blockRejected(run, group) {
				found = true
			}
		}
	})
	return found
}

// blockRejected blocks the subjects of a release whose changes fail on their own, or all if they only fail together.
func (r *verifier) blockRejected(run *source.Run, group []*subject) (found bool) {
	rejection := r.rejection(run, group...)
	if rejection == "" {
		return false
	}
	for _, s := range group {
		if own := r.rejection(run, s); own != "" {
			found = r.block(own, s)
		}
	}
	return found || r.block(rejection, group...)
}

// rejection says why a chart, or its schema, does not take the changes of some of its workloads, or returns "".
func (r *verifier) rejection(run *source.Run, subjects ...*subject) string {
	var blocks, changed []probe.Setting
	for c := range r.changes(subjects...) {
		if c.ValuesPath != nil {
			blocks = append(blocks, c.Block...)
			changed = append(changed, probe.Setting{Path: c.ValuesPath, Value: c.text()})
		}
	}
	release := subjects[0].source.Release
	probed := r.locator.Probes[release]
	if len(changed) == 0 || probed == nil {
		return ""
	}
	if _, err := release.Render(run, probed.Overlay(append(blocks, changed...)), true); err != nil {
		return "the chart refuses " + changed[0].Path.String() + ": " + finding.From(err)[0].Message
	}
	return ""
}

// block puts an obstacle at each change of some subjects. It reports whether they have any.
func (r *verifier) block(cause string, subjects ...*subject) (found bool) {
	for c := range r.changes(subjects...) {
		obstacle := &decide.Obstacle{Cause: cause, Fix: "use --patch", Harmful: true}
		if c.Key != "" {
			obstacle.Fix = locate.FixAfterChart(c.subject.source)
		}
		r.corrections = append(r.corrections, func() { c.Obstacle = obstacle })
		found = true
	}
	return found
}

// blockNearest blocks the changes that are nearest to a subject: its own, else those of its release, else all.
func (r *verifier) blockNearest(s *subject, cause string) {
	if !r.block(cause, s) && !r.block(cause, r.releases[s.source.Release]...) {
		r.block(cause, r.subjects...)
	}
}

func (r *verifier) compareSizes(s *subject, got *kube.Template) {
	want := s.Resized().AllContainers()
	if got == nil || len(got.AllContainers()) != len(want) {
		r.blockNearest(s, "the edit would change which containers "+s.Name+" has")
		return
	}
	containers := got.AllContainers()
	for i, v := range s.Values {
		container := i / len(kube.Resources)
		for _, section := range kube.Sections {
			is := containers[container].In(section).Text(v.Resource)
			if !locate.IsSameAmount(is, want[container].In(section).Text(v.Resource)) {
				r.correct(s, v, section, is)
			}
		}
	}
}

// correct handles a figure that is not what was decided: its edit had no effect, or another's edit reached it.
func (r *verifier) correct(s *subject, v *decide.Value, section kube.Section, is string) {
	place := v.Place(section)
	var found *locate.Location
	if locate.IsSameAmount(is, v.Container.In(section).Text(v.Resource)) {
		found = locate.Blocked(locate.Overridden, locate.FixByHand)
		if key := (*place).Key; key != "" {
			found = locate.Blocked(locate.OverriddenInChart, "there")
			found.Key = key
		}
	} else if !r.moved[place] {
		found = r.sourceOf(s, v, section, is)
	}
	if found == nil {
		r.blockNearest(s, fmt.Sprintf("the edit would also set %s.%s of %s, container %s, to %s",
			section, v.Resource, s.Name, v.Container.Name, cmp.Or(is, "nothing")))
		return
	}
	r.moved[place] = true
	r.corrections = append(r.corrections, func() { r.place(v, section, found) })
}

// sourceOf returns the one changed location that an amount can have come from, or nil. It may have come through
// a replacement, a chart's fallback, or a layer of values under the one that would be edited for the subject.
func (r *verifier) sourceOf(s *subject, v *decide.Value, section kube.Section, amount string) *locate.Location {
	var found *locate.Location
	files := r.locator.FilesOf(s.source)
	for c := range r.changes(r.subjects...) {
		if c.value.Resource != v.Resource || !locate.IsSameAmount(c.text(), amount) {
			continue
		}
		if c.Key != "" && c.Key == (*v.Place(section)).Key && r.locator.IsLayerOf(c.Location, s.source) {
			return c.Location
		}
		other := c.subject.source
		if other.Release != s.source.Release {
			continue
		}
		if other.Load != s.source.Load && !slices.Contains(files, r.files.Canonical(c.File)) {
			continue
		}
		if found != nil && found != c.Location && c.section == kube.Requests {
			return nil
		}
		found = cmp.Or(found, c.Location)
	}
	return found
}

func (r *verifier) findSideEffects(subjects []*subject, rebuilt *verify.Rebuilt) {
	for _, group := range byRelease(subjects) {
		probed := r.locator.Probes[group[0].source.Release]
		if probed == nil || !r.readsEditedFile(group[0]) {
			continue
		}
		if field, found := rebuilt.SideEffect(group[0].source, probed, sizesOf(group)); found {
			culprit := slices.IndexFunc(group, func(s *subject) bool {
				return s.source.Origin.Rendered.Name == field.Name && s.source.Kind == field.Kind
			})
			r.blockNearest(group[max(0, culprit)], "the edit would also change "+field.String())
		}
	}
}

func (r *verifier) readsEditedFile(s *subject) bool {
	return slices.ContainsFunc(r.locator.FilesOf(s.source), func(file string) bool { return r.edited[file] })
}
