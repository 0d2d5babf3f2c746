package plan

import (
	"errors"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube"
)

// Intent is the record to write before any VPA is: old and new together, the
// old-only entries marked. Wherever a run is then cut, all that it made is recorded.
func (p *Plan) Intent() vpa.Record {
	record := make(vpa.Record, len(p.Record)+len(p.Wanted))
	maps.Copy(record, p.Record)
	for _, step := range p.Steps {
		switch {
		case step.Wanted == nil:
			record[step.Key] = vpa.Entry{VPA: p.Record[step.Key].VPA, Prune: true, Defaults: p.Record[step.Key].Defaults}
		case step.Action != Fail:
			record[step.Key] = vpa.Entry{VPA: step.Wanted, Defaults: step.Defaults}
		}
	}
	return record
}

// Remains is the record to write after the steps, given how each ended.
// An entry goes only when its VPA is known to be gone, not ours, or never made.
func (p *Plan) Remains(outcomes []Step) vpa.Record {
	record := p.Intent()
	for _, step := range outcomes {
		previous, wasRecorded := p.Record[step.Key]
		switch refused := step.Wanted != nil && step.Action == Fail && isFinal(step.Err); {
		case step.Action == Forget, step.Action == Release, step.Action == Prune && !step.Lingers, refused && !wasRecorded:
			delete(record, step.Key)
		case refused:
			// The watcher must hold the cluster to a VPA that it accepts.
			record[step.Key] = previous
		case step.Wanted != nil && step.Action != Fail:
			record[step.Key] = vpa.Entry{VPA: step.Wanted, Defaults: step.Defaults}
		}
	}
	return record
}

func isFinal(err error) bool {
	_, objected := errors.AsType[Objection](err)
	return objected || kube.IsRefusal(err)
}

// ChangesRecord reports whether carrying the plan out would write the record.
func (p *Plan) ChangesRecord() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool {
		entry := p.Record[step.Key]
		if step.Wanted == nil {
			return !entry.Prune || step.Action != Keep && step.Action != Fail
		}
		return step.Action != Fail && (entry.VPA == nil || entry.Prune || !entry.VPA.RendersSame(step.Wanted))
	})
}

// IsIdle reports whether carrying the plan out would write nothing at all.
func (p *Plan) IsIdle() bool { return !p.Writes() && !p.ChangesRecord() }
