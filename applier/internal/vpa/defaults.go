package vpa

import (
	"encoding/json"
	"maps"
	"slices"
)

// Defaults has the fields that the cluster adds to a spec, by a CRD's default or by a webhook, with their values.
// Only the response to our own write tells them from a person's edit: managedFields has one owner for a whole list.
type Defaults map[string]string

// DefaultsIn returns what a stored spec has beyond the one that was sent, or nil.
func DefaultsIn(sent, stored json.RawMessage) (defaults Defaults) {
	for _, change := range CompareSpecs(stored, sent) {
		if change.To == "" {
			defaults = defaults.With(Defaults{change.Path: change.From})
		}
	}
	return defaults
}

// With returns the union of two.
func (d Defaults) With(more Defaults) Defaults {
	if len(more) == 0 {
		return d
	}
	union := make(Defaults, len(d)+len(more))
	maps.Copy(union, d)
	maps.Copy(union, more)
	return union
}

// Drift is CompareSpecs from a live spec to a wanted one, without the removals that the cluster would undo.
func (d Defaults) Drift(live, wanted json.RawMessage) []FieldChange {
	isDefault := func(c FieldChange) bool { return c.To == "" && d[c.Path] == c.From }
	return slices.DeleteFunc(CompareSpecs(live, wanted), isDefault)
}
