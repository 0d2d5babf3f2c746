package watch

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/kube"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 5 * time.Minute
	// refusalBackoff is for a write that the server refused, which is normally retried only when the VPA changes.
	// A changed admission policy causes no event, so it is also retried after this long.
	refusalBackoff = time.Hour
)

// A failedWrite must not be tried again at once.
type failedWrite struct {
	step    plan.Step
	backoff time.Duration
	until   time.Time
}

// failedWrites keeps one failing VPA from being retried by every event, or from holding up the rest.
type failedWrites map[vpa.Key]failedWrite

func (s failedWrites) record(failed plan.Step) {
	backoff := min(max(2*s[failed.Key].backoff, minBackoff), maxBackoff)
	// A missing right or namespace may soon be provided, so those get the ordinary backoff.
	mayClearSoon := apierrors.IsForbidden(failed.Err) || apierrors.IsNotFound(failed.Err)
	if failed.Undone || kube.IsRefusal(failed.Err) && !mayClearSoon {
		backoff = refusalBackoff
	}
	s[failed.Key] = failedWrite{failed, backoff, time.Now().Add(backoff)}
}

// postpone returns the earlier error if nothing has changed since, and it is not yet time.
func (s failedWrites) postpone(step plan.Step) error {
	earlier, found := s[step.Key]
	if !found || !time.Now().Before(earlier.until) {
		return nil
	}
	if !same(earlier.step.Wanted, step.Wanted) || !same(earlier.step.Live, step.Live) {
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
	for key, earlier := range w.failedWrites {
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
