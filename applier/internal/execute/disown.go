package execute

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Disown gives up the fields that our patches took, and keeps their values. Until then, a server-side apply
// that changes one of them fails unless it is forced. The patch itself cannot do this: it owns whatever it changes.
func Disown(ctx context.Context, client *cluster.Client, key vpa.Key) error {
	for conflicts := 0; ; conflicts++ {
		live, err := cluster.Get[metav1.PartialObjectMetadata](ctx, client, Address(key))
		if err != nil || !slices.ContainsFunc(live.ManagedFields, isOurPatch) {
			return err
		}
		var patch metav1.PartialObjectMetadata
		patch.ResourceVersion = live.ResourceVersion
		patch.ManagedFields = slices.DeleteFunc(live.ManagedFields, isOurPatch)
		_, err = cluster.Merge[metav1.PartialObjectMetadata](ctx, client, Address(key), patch, cluster.ForReal)
		if !apierrors.IsConflict(err) || conflicts == MaxConflicts {
			return err
		}
	}
}

func isOurPatch(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == keys.FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
}
