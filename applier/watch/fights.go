package watch

import (
	"cmp"
	"errors"
	"maps"
	"time"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
)

const (
	// freeRestores is how many restores of a VPA come without backoff. A person makes fewer edits in a row.
	freeRestores = 12
	// minQuietPeriod is how long a VPA must be left alone for its restores to be forgotten.
	minQuietPeriod = 2 * time.Minute
)

// A fight is the recent restores of one VPA.
type fight struct {
	restores int
	backoff  time.Duration
	last     time.Time
	// rival is the field manager that was last seen to change it.
	rival string
	// isPostponed is true while a restore waits for the backoff.
	isPostponed bool
}

func (f fight) until() time.Time { return f.last.Add(f.backoff) }

func (f fight) isOver() bool {
	return !f.isPostponed && time.Since(f.until()) > max(minQuietPeriod, f.backoff)
}

// fights slows the restores of a VPA that another controller keeps changing back. The others are not held up.
type fights map[vpa.Key]fight

// contestedError postpones a restore.
type contestedError struct{ rival string }

func (c contestedError) Error() string {
	return cmp.Or(c.rival, "another manager") + " keeps changing it back, so it is restored less and less often; " +
		"let only one of the two manage it"
}

// isRestore reports whether a step only puts back what the record has.
func isRestore(step plan.Step, record vpa.Record) bool {
	recorded := record[step.Key].VPA
	return step.Wanted != nil && recorded != nil && recorded.RendersSame(step.Wanted)
}

func (all fights) postpone(step plan.Step, record vpa.Record) error {
	if f := all[step.Key]; time.Now().Before(f.until()) && isRestore(step, record) {
		return contestedError{f.rival}
	}
	return nil
}

// record takes the steps of a pass as they ended, and the record that it started from.
func (all fights) record(steps []plan.Step, record vpa.Record, s scope) {
	for key, f := range all {
		if s.covers(key) {
			f.isPostponed = false
			all[key] = f
		}
	}
	for _, step := range steps {
		f := all[step.Key]
		switch _, waits := errors.AsType[contestedError](step.Err); {
		case waits:
			f.isPostponed = true
		case !step.Action.Writes() || !isRestore(step, record):
			continue
		default:
			f = f.restored(step.Live)
		}
		all[step.Key] = f
	}
	maps.DeleteFunc(all, func(_ vpa.Key, f fight) bool { return f.isOver() })
}

func (f fight) restored(live *vpa.VPA) fight {
	if f.isOver() {
		f = fight{}
	}
	f.restores++
	f.last = time.Now()
	if f.restores >= freeRestores {
		f.backoff = min(max(f.backoff*3/2, minBackoff), maxBackoff)
	}
	if live != nil && len(live.Managers.Others) > 0 {
		f.rival = live.Managers.Others[0]
	}
	return f
}

// retries returns when each postponed restore is due.
func (all fights) retries() map[vpa.Key]time.Time {
	due := map[vpa.Key]time.Time{}
	for key, f := range all {
		if f.isPostponed {
			due[key] = f.until()
		}
	}
	return due
}
