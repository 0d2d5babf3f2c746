package execute

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/cluster"
)

// Event is a Kubernetes event to be recorded.
type Event struct {
	About           corev1.ObjectReference
	Reason, Message string
	Warning         bool
}

// Reference points at a VPA.
func Reference(v *vpa.VPA) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: v.APIVersion,
		Kind:       v.Kind,
		Namespace:  v.Namespace,
		Name:       v.Name,
		UID:        v.UID,
	}
}

var sequence atomic.Uint32

// Send creates the event. client-go's recorders are not used: they drop events in a burst, and at exit.
func (e Event) Send(ctx context.Context, client *cluster.Client) error {
	const maxNamePrefix, maxMessage = 200, 1000
	now := metav1.Now()
	event := corev1.Event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		InvolvedObject: e.About,
		Type:           corev1.EventTypeNormal,
		Reason:         e.Reason,
		Message:        fmt.Sprintf("%.*s", maxMessage, e.Message),
		Source:         corev1.EventSource{Component: "vpactl"},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
	event.Name = fmt.Sprintf("%.*s.%x%x", maxNamePrefix, e.About.Name, time.Now().UnixNano(), sequence.Add(1))
	if e.Warning {
		event.Type = corev1.EventTypeWarning
	}
	err := client.CreateEvent(ctx, &event)
	if apierrors.IsAlreadyExists(err) {
		return nil // a retry: the first attempt was stored, but its response was lost
	}
	return err
}
