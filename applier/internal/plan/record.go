package plan

import (
	"errors"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube"
)

// IntentRecord is the record to write before any VPA: the old and new entries together, with the unwanted
// ones marked for pruning. Wherever the run then stops, all that it created is recorded.
func (p *Plan) IntentRecord() vpa.Record {
	record := make(vpa.Record, len(p.Record)+len(p.Wanted))
	maps.Copy(record, p.Record)
	for _, step := range p.Steps {
		switch {
		case step.Wanted == nil:
			entry := p.Record[step.Key]
			entry.Prune = true
			record[step.Key] = entry
		case step.Action != Fail:
			record[step.Key] = vpa.Entry{VPA: step.Wanted, Defaults: step.Defaults}
		}
	}
	return record
}

// FinalRecord is the record to write after the steps, given how each ended.
// An entry goes only when its VPA is known to be gone, not ours, or never made.
func (p *Plan) FinalRecord(outcomes []Step) vpa.Record {
	record := p.IntentRecord()
	for _, step := range outcomes {
		previous, wasRecorded := p.Record[step.Key]
		refused := step.Wanted != nil && step.Action == Fail && isFinal(step.Err)
		deleted := step.Action == Prune && !step.HeldByFinalizer
		switch {
		case step.Action == Forget, step.Action == Release, deleted, refused && !wasRecorded:
			delete(record, step.Key)
		case refused:
			// The watcher restores what is recorded, so keep the version that the cluster accepted.
			record[step.Key] = previous
		case step.Wanted != nil && step.Action != Fail:
			record[step.Key] = vpa.Entry{VPA: step.Wanted, Defaults: step.Defaults}
		}
	}
	return record
}

func isFinal(err error) bool {
	_, blocked := errors.AsType[BlockedError](err)
	return blocked || kube.IsRefusal(err)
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
