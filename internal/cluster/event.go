package cluster

import (
	"bytes"
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// CreateEvent sends an event as protobuf. Events can be half the requests of a
// large run, and JSON costs the server more. Errors still come back as JSON.
func (c *Client) CreateEvent(ctx context.Context, event *corev1.Event) error {
	var body bytes.Buffer
	if err := protobuf.NewSerializer(nil, nil).Encode(event, &body); err != nil {
		return err
	}
	_, err := c.do(ctx, request{
		method: http.MethodPost, Address: events.In(event.InvolvedObject.Namespace), query: ForReal.query(),
		contentType: runtime.ContentTypeProtobuf, body: body.Bytes(),
	})
	return err
}
