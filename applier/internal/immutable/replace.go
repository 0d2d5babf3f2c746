package immutable

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/cluster"
)

// NeedsReplacement reports whether an update's error is one that recreating might get past.
// A conflict is not: it is retried.
func NeedsReplacement(err error) bool { return IsError(err) && !apierrors.IsConflict(err) }

// ValidateReplacement returns nil if the server would accept the replacement as a new object.
// An invalid value gives the same error as an immutable one, and a second denial
// can hide behind the first, so nothing is deleted on the update's error alone.
func ValidateReplacement[Body any](
	ctx context.Context,
	client *cluster.Client,
	at cluster.Address,
	replacement Body,
) error {
	// The server checks that the name is free only after validation and admission, so AlreadyExists is a pass.
	_, err := cluster.Create[metav1.PartialObjectMetadata](ctx, client, at, replacement, cluster.DryRun)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w; a new object would be refused as well, so the live one was kept", err)
	}
	return nil
}

// finalizerTimeout is how long to wait for the finalizers of an object that is being replaced.
const finalizerTimeout = time.Minute

// Remove deletes an object that is still as it was read, and waits until it is gone.
func Remove(
	ctx context.Context,
	client *cluster.Client,
	at cluster.Address,
	live metav1.Object,
	mode cluster.Mode,
) error {
	finalizers, err := client.Delete(ctx, at, live, mode)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	deadline := time.Now().Add(finalizerTimeout)
	for len(finalizers) > 0 && mode == cluster.ForReal {
		if time.Now().After(deadline) {
			return fmt.Errorf("it was deleted to be recreated, but finalizer %s holds it; run again once it is gone",
				strings.Join(finalizers, ", "))
		}
		if err := cluster.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
		now, err := cluster.Find[metav1.PartialObjectMetadata](ctx, client, at)
		if err != nil || now == nil || now.UID != live.GetUID() {
			return err
		}
	}
	return nil
}
