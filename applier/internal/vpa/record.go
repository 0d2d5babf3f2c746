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

// Equal reports whether writing one record over the other would change nothing.
func (r Record) Equal(other Record) bool {
	return maps.EqualFunc(r, other, func(a, b Entry) bool { return a.Prune == b.Prune && a.VPA.RendersSame(b.VPA) })
}
