package inventory

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// PrunesHeld returns how many prunes a watcher last held back, so that the next watcher holds them too.
func (st *State) PrunesHeld() int { return st.count(keys.PrunesHeld) }

// PrunesAllowed returns how many held prunes a person has allowed. Taking the lock removes that approval.
func (st *State) PrunesAllowed() int { return st.count(keys.AllowMassPrune) }

func (st *State) count(annotation string) int {
	if !st.Exists() {
		return 0
	}
	number, _ := strconv.Atoi(st.parent.Annotations[annotation]) // anything but a number counts as 0
	return number
}

// NotePrunesHeld records a new count, and removes any approval, since that was given for another count.
// It fails with ErrChanged unless the inventory is still in the given state.
func (s *Store) NotePrunesHeld(ctx context.Context, state *State, held int) error {
	if !state.Exists() || state.PrunesHeld() == held {
		return nil
	}
	annotations := map[string]*string{keys.PrunesHeld: nil, keys.AllowMassPrune: nil}
	if held > 0 {
		annotations[keys.PrunesHeld] = new(strconv.Itoa(held))
	}
	patch := annotate(annotations).at(state.parent)
	switch _, err := cluster.Merge[corev1.ConfigMap](ctx, s.client, s.address(), patch, cluster.ForReal); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return ErrChanged
	case err != nil:
		return fmt.Errorf("writing %s: %w", s, err)
	}
	return nil
}
