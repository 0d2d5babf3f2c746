package watch

import (
	"testing"
	"time"
)

func TestBackoffOfAFightGrowsAndIsForgotten(t *testing.T) {
	var f fight
	for range freeRestores - 1 {
		f = f.restored(nil)
	}
	if f.backoff != 0 {
		t.Errorf("a few edits wait %s", f.backoff)
	}
	for f.backoff < maxBackoff {
		before := f.backoff
		f = f.restored(nil)
		if f.backoff <= before {
			t.Fatalf("the backoff stays at %s", before)
		}
	}
	f.last = time.Now().Add(-3 * maxBackoff)
	f = f.restored(nil)
	if f.backoff != 0 {
		t.Errorf("an edit long after a fight waits %s", f.backoff)
	}
}
