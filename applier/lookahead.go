package applier

import (
	"context"
	"slices"
	"sync"

	"github.com/vpagen/vpagen/applier/internal/inventory"
	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// A lookahead reads the cluster while the input is still being parsed. It goes
// by the record, which nearly always has the same namespaces and kinds as the input.
type lookahead struct {
	start   func()
	reading sync.WaitGroup

	state    *inventory.State
	err      error
	snapshot *snapshot
	// handedOver is true once state has gone to a plan. Any later plan needs a fresh read.
	handedOver bool
	store      *inventory.Store
}

func (a *Applier) newLookahead(ctx context.Context, store *inventory.Store) *lookahead {
	l := &lookahead{store: store}
	l.start = sync.OnceFunc(func() {
		l.reading.Go(func() {
			l.state, l.err = store.Read(ctx)
			if l.err != nil || l.state.WasLeftLocked() {
				return
			}
			// On an error the plan reads for itself, and reports it.
			if found, err := a.readSnapshot(ctx, l.state.Record.All(), l.state.Record); err == nil {
				l.snapshot = found
			}
		})
	})
	return l
}

// readState returns the inventory's state: first the one that was read ahead, then always a fresh one.
func (l *lookahead) readState(ctx context.Context) (*inventory.State, error) {
	l.reading.Wait()
	neverStarted := l.state == nil && l.err == nil
	if l.handedOver || neverStarted {
		return l.store.Read(ctx)
	}
	l.handedOver = true
	return l.state, l.err
}

// snapshotFor returns the snapshot that was read ahead, if it was read for this state and covers all that is wanted.
func (l *lookahead) snapshotFor(state *inventory.State, wanted []*vpa.VPA) *snapshot {
	isUncovered := func(v *vpa.VPA) bool {
		kind := l.snapshot.kinds[v.TargetKind()]
		return kind == nil || !kind.namespaces[v.Namespace]
	}
	if l.snapshot == nil || state != l.state || slices.ContainsFunc(wanted, isUncovered) {
		return nil
	}
	return l.snapshot
}
