package vpa

import (
	"maps"
	"slices"
)

// Entry is a VPA as it was rendered.
type Entry struct {
	VPA *VPA
	// Prune marks one that is no longer wanted but may still exist.
	Prune bool
	// Defaults is what the cluster added when the VPA was last written.
	Defaults Defaults
}

// Record holds every VPA that an inventory has made or is about to make.
type Record map[Key]Entry

// Keys returns the record's keys in order.
func (r Record) Keys() []Key { return slices.SortedFunc(maps.Keys(r), CompareKeys) }

// Wanted returns the VPAs that are not marked for pruning, in no order.
func (r Record) Wanted() []*VPA {
	wanted := make([]*VPA, 0, len(r))
	for _, entry := range r {
		if !entry.Prune {
			wanted = append(wanted, entry.VPA)
		}
	}
	return wanted
}

// All returns every VPA, in no order.
func (r Record) All() []*VPA {
	all := make([]*VPA, 0, len(r))
	for _, entry := range r {
		all = append(all, entry.VPA)
	}
	return all
}

// Equal reports whether writing one record over the other would change nothing.
func (r Record) Equal(other Record) bool {
	return maps.EqualFunc(r, other, func(a, b Entry) bool {
		return a.Prune == b.Prune && a.VPA.RendersSame(b.VPA) && maps.Equal(a.Defaults, b.Defaults)
	})
}
