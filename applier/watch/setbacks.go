package watch

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube"
)

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Minute
	// A refused write waits for a change. No event tells of a changed admission policy, so it is also tried after this long.
	refusalBackoff = time.Hour
)

// A setback is a write that failed, and must not be tried again at once.
type setback struct {
	step    plan.Step
	backoff time.Duration
	until   time.Time
}

// setbacks keeps one failing VPA from being retried by every event, or from holding up the rest.
type setbacks map[vpa.Key]setback

func (s setbacks) record(failed plan.Step) {
	backoff := min(max(2*s[failed.Key].backoff, firstBackoff), longestBackoff)
	// A right that is missing may soon be granted.
	if failed.Undone || kube.IsRefusal(failed.Err) && !apierrors.IsForbidden(failed.Err) && !apierrors.IsNotFound(failed.Err) {
		backoff = refusalBackoff
	}
	s[failed.Key] = setback{failed, backoff, time.Now().Add(backoff)}
}

// postpone returns the earlier error if nothing has changed since, and it is not yet time.
func (s setbacks) postpone(step plan.Step) error {
	earlier, found := s[step.Key]
	if !found || !time.Now().Before(earlier.until) || !same(earlier.step.Wanted, step.Wanted) || !same(earlier.step.Live, step.Live) {
		return nil
	}
	return earlier.step.Err
}

func same(a, b *vpa.VPA) bool {
	return a == b || a != nil && b != nil && a.UID == b.UID && a.RendersSame(b)
}

// retries returns when each VPA that waits, after a failure or in a fight, is due.
func (w *watcher) retries() map[vpa.Key]time.Time {
	due := w.fights.retries()
	for key, earlier := range w.setbacks {
		if earlier.until.After(due[key]) {
			due[key] = earlier.until
		}
	}
	return due
}

// nextRetry returns zero if there is nothing to retry.
func (w *watcher) nextRetry() (wait time.Duration) {
	for _, due := range w.retries() {
		if remaining := max(time.Until(due), time.Millisecond); wait == 0 || remaining < wait {
			wait = remaining
		}
	}
	return wait
}
