package inventory

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// PrunesHeld returns how many a watcher last noted, so that its successor holds them too.
func (st *State) PrunesHeld() int { return st.count(keys.PrunesHeld) }

// GoAhead returns how many held prunes a person has allowed. Taking the lock removes that.
func (st *State) GoAhead() int { return st.count(keys.AllowMassPrune) }

func (st *State) count(annotation string) int {
	number, _ := strconv.Atoi(cmp.Or(st.parent, &corev1.ConfigMap{}).Annotations[annotation]) // anything else is none
	return number
}

// NotePrunesHeld records a new count, and removes a go-ahead, which was then for another occasion.
// It fails with ErrChanged unless the inventory is still in the given state.
func (s *Store) NotePrunesHeld(ctx context.Context, state *State, held int) error {
	if !state.Exists() || state.PrunesHeld() == held {
		return nil
	}
	annotations := map[string]*string{keys.PrunesHeld: nil, keys.AllowMassPrune: nil}
	if held > 0 {
		annotations[keys.PrunesHeld] = new(strconv.Itoa(held))
	}
	switch _, err := cluster.Merge[corev1.ConfigMap](ctx, s.client, s.address(), annotate(annotations).at(state.parent), cluster.ForReal); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return ErrChanged
	case err != nil:
		return fmt.Errorf("writing %s: %w", s, err)
	}
	return nil
}
