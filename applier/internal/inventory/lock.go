package inventory

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// The lock is two annotations on the parent. Since every write of the parent
// names the version that it replaces, a run that lost the lock cannot write the record.
const (
	holderAnnotation  = keys.Prefix + "lock-holder"
	expiresAnnotation = keys.Prefix + "lock-expires"
)

const (
	lockDuration  = 15 * time.Second
	renewInterval = 3 * time.Second
	// renewDeadline ends a run that cannot renew, before anybody else may start.
	renewDeadline = 12 * time.Second
)

// ErrChanged says that the inventory is no longer as it was read.
var ErrChanged = errors.New("the inventory changed")

var errLockLost = errors.New("lost the inventory's lock, so this run stopped; run it again")

// Holder names whoever else holds the lock, and says for how long unless they renew it.
func (s *Store) Holder(state *State) (holder string, remaining time.Duration) {
	if !state.WasLeftLocked() || state.parent.Annotations[holderAnnotation] == s.holder {
		return "", 0
	}
	expires, err := time.Parse(time.RFC3339Nano, state.parent.Annotations[expiresAnnotation])
	remaining = expires.Sub(s.client.Now())
	// No holder writes an expiry this far ahead, and a corrupt one must not block forever.
	if err != nil || remaining <= 0 || remaining > 4*lockDuration {
		return "", 0
	}
	return state.parent.Annotations[holderAnnotation], remaining
}

// WasLeftLocked reports whether a run has taken the lock and not yet released it, expired or not.
func (st *State) WasLeftLocked() bool {
	return st.Exists() && st.parent.Annotations[holderAnnotation] != ""
}

// Lock is the right to write an inventory and its VPAs.
type Lock struct {
	store *Store
	// held ends when the lock is lost or released.
	held     context.Context
	end      context.CancelCauseFunc
	renewing sync.WaitGroup
	// renewed is when the last renewal that succeeded was sent.
	renewed atomic.Pointer[time.Time]

	mutex  sync.Mutex
	parent *corev1.ConfigMap
	record vpa.Record
	// needsSweep is true if there may be shards that no record uses.
	needsSweep bool
}

// Lock takes the lock, and creates the inventory if need be. It fails with
// ErrChanged unless the inventory is still in the given state, which nobody else may hold.
func (s *Store) Lock(ctx context.Context, state *State, writer Writer) (*Lock, error) {
	l := &Lock{store: s, record: state.Record, needsSweep: state.WasLeftLocked()}
	began := time.Now()
	var err error
	if state.Exists() {
		patch := s.holding().at(state.parent)
		// The plan for this state has used up any approval of a mass prune.
		patch.Metadata.Annotations[keys.AllowMassPrune] = nil
		l.parent, err = cluster.Merge[corev1.ConfigMap](ctx, s.client, s.address(), patch, cluster.ForReal)
	} else {
		l.parent, err = s.create(ctx, writer)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || state.Exists() && apierrors.IsNotFound(err) {
		return nil, ErrChanged
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", s, err)
	}
	l.renewed.Store(&began)
	l.held, l.end = context.WithCancelCause(cluster.WithGate(context.WithoutCancel(ctx), l.CheckFresh))
	l.renewing.Go(func() { l.renew(began) })
	return l, nil
}

// Held returns a context that ends, with the reason as its cause, when the lock is lost.
// No write is sent in it on a lock that may have expired.
func (l *Lock) Held() context.Context { return l.held }

// Reference points at the inventory's ConfigMap, which taking the lock may have created.
func (l *Lock) Reference() corev1.ObjectReference {
	return l.store.Reference(&State{parent: l.current()})
}

// CheckFresh fails if the lock may have expired. It reads the clocks itself, because the timer of a suspended
// process may not have fired yet. It checks the wall clock too: the monotonic one stops while a machine sleeps.
func (l *Lock) CheckFresh() error {
	renewed := *l.renewed.Load()
	if max(time.Since(renewed), time.Since(renewed.Round(0))) < renewDeadline {
		return nil
	}
	l.end(errLockLost)
	return errLockLost
}

func (s *Store) holding() parentPatch {
	expires := s.client.Now().Add(lockDuration).UTC().Format(time.RFC3339Nano)
	return annotate(map[string]*string{holderAnnotation: &s.holder, expiresAnnotation: &expires})
}

func (l *Lock) renew(began time.Time) {
	deadline := time.AfterFunc(time.Until(began.Add(renewDeadline)), func() { l.end(errLockLost) })
	defer deadline.Stop()
	for cluster.Sleep(l.held, renewInterval) == nil {
		sent := time.Now()
		if l.Confirm(l.held) == nil {
			l.renewed.Store(&sent)
			deadline.Reset(time.Until(sent.Add(renewDeadline)))
		}
	}
}

// Confirm renews the lock now, and fails if it was lost, as it can be to a run whose clock is wrong.
func (l *Lock) Confirm(ctx context.Context) error { return l.patch(ctx, l.store.holding()) }

// patch changes the parent, provided that the lock is still ours.
func (l *Lock) patch(ctx context.Context, patch parentPatch) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s := l.store
	for {
		parent, err := cluster.Merge[corev1.ConfigMap](ctx, s.client, s.address(), patch.at(l.parent), cluster.ForReal)
		if err == nil {
			l.parent = parent
			return nil
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("writing %s: %w", s, err)
		}
		// Our own write may have been stored and its response lost, or someone added a label.
		parent, err = cluster.Find[corev1.ConfigMap](ctx, s.client, s.address())
		if err != nil {
			return fmt.Errorf("writing %s: %w", s, err)
		}
		isOurs := parent != nil && parent.Annotations[holderAnnotation] == s.holder
		if !isOurs || parent.ResourceVersion == l.parent.ResourceVersion {
			l.end(errLockLost)
			return errLockLost
		}
		l.parent = parent
	}
}

func (l *Lock) stopRenewing() {
	l.end(errors.New("the lock was released"))
	l.renewing.Wait()
}

// Release gives the lock up.
func (l *Lock) Release(ctx context.Context) error {
	var sweepErr error
	if l.needsSweep && l.held.Err() == nil {
		sweepErr = l.sweep(ctx)
	}
	l.stopRenewing()
	err := l.patch(ctx, annotate(map[string]*string{holderAnnotation: nil, expiresAnnotation: nil}))
	if errors.Is(err, errLockLost) {
		return nil // either way it is no longer ours
	}
	return errors.Join(sweepErr, err)
}

// Remove deletes the inventory, and with it the lock.
func (l *Lock) Remove(ctx context.Context) error {
	if err := l.Write(ctx, vpa.Record{}); err != nil {
		return errors.Join(err, l.Release(ctx))
	}
	if err := l.sweep(ctx); err != nil {
		return errors.Join(err, l.Release(ctx))
	}
	l.stopRenewing()
	// A renewal that was cut off may have landed, so learn the version again.
	if err := l.Confirm(ctx); err != nil {
		return err
	}
	_, err := l.store.client.Delete(ctx, l.store.address(), l.current(), cluster.ForReal)
	if err != nil && !apierrors.IsNotFound(err) {
		return errors.Join(fmt.Errorf("deleting %s: %w", l.store, err), l.Release(ctx))
	}
	return nil
}

func (l *Lock) current() *corev1.ConfigMap {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.parent
}

var configMapType = metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}
