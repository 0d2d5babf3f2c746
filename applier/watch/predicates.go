package watch

import (
	"bytes"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/vpagen/vpagen/applier/internal/mirror"
	"github.com/vpagen/vpagen/applier/internal/vpa"
)

// ProfileAnnotationLifecycle passes the creation and deletion of objects whose
// annotation is present and not empty. It passes an update when that opt-in was
// added or removed, its value changed, or deletion began. It passes no generic event.
func ProfileAnnotationLifecycle(annotation string) predicate.Predicate {
	profile := func(o client.Object) string { return o.GetAnnotations()[annotation] }
	return lifecycle(
		func(o client.Object) bool { return profile(o) != "" },
		func(before, after client.Object) bool {
			return profile(before) != profile(after) || deletionBegan(before, after)
		})
}

// ManagedVPALifecycle passes the creation and deletion of VPAs whose managed
// label is "true". It passes an update when that label toggled, deletion began,
// or the controller ownerReference, either label or the spec changed; never for
// status. It passes no generic event.
func ManagedVPALifecycle(managedLabel, profileLabel string) predicate.Predicate {
	return lifecycle(hasTrue(managedLabel), func(before, after client.Object) bool {
		labelChanged := func(key string) bool { return before.GetLabels()[key] != after.GetLabels()[key] }
		return structureChanged(managedLabel, before, after) ||
			labelChanged(managedLabel) || labelChanged(profileLabel) || specChanged(before, after)
	})
}

// ManagedVPAStructuralLifecycle is ManagedVPALifecycle, but passes an update only
// when the managed label toggled, deletion began, or the controller ownerReference changed.
func ManagedVPAStructuralLifecycle(managedLabel string) predicate.Predicate {
	return lifecycle(hasTrue(managedLabel), func(before, after client.Object) bool {
		return structureChanged(managedLabel, before, after)
	})
}

func lifecycle(matters func(client.Object) bool, changed func(before, after client.Object) bool) predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return e.Object != nil && matters(e.Object) },
		DeleteFunc: func(e event.DeleteEvent) bool { return e.Object != nil && matters(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return e.ObjectOld != nil && e.ObjectNew != nil && changed(e.ObjectOld, e.ObjectNew)
		},
		GenericFunc: func(event.GenericEvent) bool { return false },
	}
}

func hasTrue(label string) func(client.Object) bool {
	return func(o client.Object) bool { return o.GetLabels()[label] == "true" }
}

func deletionBegan(before, after client.Object) bool {
	return before.GetDeletionTimestamp() == nil && after.GetDeletionTimestamp() != nil
}

func structureChanged(managedLabel string, before, after client.Object) bool {
	managed := hasTrue(managedLabel)
	return managed(before) != managed(after) || deletionBegan(before, after) ||
		!equality.Semantic.DeepEqual(metav1.GetControllerOfNoCopy(before), metav1.GetControllerOfNoCopy(after))
}

// specChanged works on typed, unstructured and metadata-only objects alike.
func specChanged(before, after client.Object) bool {
	switch before := before.(type) {
	case *metav1.PartialObjectMetadata:
		return before.Generation != after.GetGeneration()
	case *vpa.VPA:
		return !bytes.Equal(before.Spec, after.(*vpa.VPA).Spec)
	}
	old, errOld := runtime.DefaultUnstructuredConverter.ToUnstructured(before)
	now, errNow := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	return errOld != nil || errNow != nil || !equality.Semantic.DeepEqual(old["spec"], now["spec"])
}

// otherVPAMetadata adds what a plan reads beyond ManagedVPALifecycle: the inventory's label, copied labels, a pause.
var otherVPAMetadata = lifecycle(func(client.Object) bool { return false }, func(before, after client.Object) bool {
	return !maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations())
})

// handWrittenVPA passes the events that can make a hand-written VPA start or stop competing with ours.
func handWrittenVPA(managedLabel string) predicate.Predicate {
	managed := hasTrue(managedLabel)
	return lifecycle(
		func(o client.Object) bool { return !managed(o) },
		func(before, after client.Object) bool { return !managed(after) && specChanged(before, after) })
}

// renderInputs adds what a render reads beyond the opt-in: rules match any workload,
// and overrides, requests and scalers shape its VPA.
var renderInputs = lifecycle(
	func(o client.Object) bool { return o.(*mirror.Digest).Facts != nil },
	func(before, after client.Object) bool {
		return !before.(*mirror.Digest).RendersSame(after.(*mirror.Digest))
	})
