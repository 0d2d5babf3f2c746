package rightsize

import (
	"errors"
	"fmt"
	"iter"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/report/internal/live"
	"github.com/vpagen/vpagen/report/internal/rightsize/decide"
	"github.com/vpagen/vpagen/report/internal/rightsize/edit"
	"github.com/vpagen/vpagen/report/internal/rightsize/locate"
)

// A change is a new amount at a location, for one of the values that use it.
type change struct {
	*locate.Location
	subject *subject
	value   *decide.Value
	section kube.Section
}

func (c change) text() string { return live.Text(c.value.Resource, c.To) }

// changes yields the changes of some subjects. A shared location comes once for each of its values.
func (p *planner) changes(subjects ...*subject) iter.Seq[change] {
	return func(yield func(change) bool) {
		for _, s := range subjects {
			for _, v := range s.Values {
				for _, section := range kube.Sections {
					if place := *v.Place(section); place.To > 0 && !yield(change{p.locations[place], s, v, section}) {
						return
					}
				}
			}
		}
	}
}

// blockUnwritable puts an obstacle at each location that cannot take its change, and reports whether there was any.
func (p *planner) blockUnwritable() (blocked bool) {
	for c := range p.changes(p.subjects...) {
		_, err := p.files.Check(c.Address)
		if err == nil {
			err = p.checkDefinition(c)
		}
		if err == nil {
			continue
		}
		blocked = true
		c.Obstacle = &decide.Obstacle{Cause: err.Error(), Fix: locate.FixByHand}
		switch {
		case errors.Is(err, edit.ErrReadOnly) && c.Key == "":
			c.Obstacle.Fix = "make it writable, or use --patch"
		case c.Key != "":
			c.Obstacle.Fix = "by hand"
		}
	}
	return blocked
}

// checkDefinition checks that an edited definition is valid by itself, since other overlays may not patch it as
// this one does.
func (p *planner) checkDefinition(c change) error {
	if c.Own == nil {
		return nil
	}
	edited := *c.Own
	for _, section := range kube.Sections {
		other := p.locations[*c.value.Place(section)]
		if other != nil && other.To > 0 && other.Position == c.Position {
			edited.In(section).Set(c.value.Resource, live.Text(c.value.Resource, other.To))
		}
	}
	request, _ := edited.Request(c.value.Resource)
	if limit, limited := edited.Limits.Get(c.value.Resource); limited && request.Cmp(limit) > 0 {
		return fmt.Errorf("%s would have a request above its own limit", c.Position)
	}
	return nil
}

// settings returns the edits to make. Copies of a chart's defaults come first, so that a change overrides them.
func (p *planner) settings() []edit.Setting {
	var blocks, changed []edit.Setting
	seen := map[*locate.Location]bool{}
	for c := range p.changes(p.subjects...) {
		if seen[c.Location] {
			continue
		}
		seen[c.Location] = true
		block, own := c.Settings(c.text())
		blocks = append(blocks, block...)
		changed = append(changed, own)
	}
	return append(blocks, changed...)
}
