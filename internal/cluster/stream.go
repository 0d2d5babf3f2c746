package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Feed reads a collection as raw JSON, for a cache that keeps less than whole objects.
type Feed struct {
	Client *Client
	In     Address
	// Only, if not empty, limits the feed to the object of that name.
	Only         string
	MetadataOnly bool
}

func (f Feed) request(query url.Values, metadataHeader string) request {
	r := request{method: http.MethodGet, Address: f.In, query: query}
	if f.Only != "" {
		query.Set("fieldSelector", "metadata.name="+f.Only)
	}
	if f.MetadataOnly {
		r.accept = metadataHeader
	}
	return r
}

// Page reads the present state, from the start or from a continue token.
func (f Feed) Page(ctx context.Context, token string) ([]json.RawMessage, metav1.ListMeta, error) {
	// Pages are small, since only one is ever in memory whole.
	query := url.Values{"limit": {"500"}, "continue": {token}}
	got, err := call[page[json.RawMessage]](ctx, f.Client, f.request(query, asMetadataList))
	if err != nil {
		return nil, metav1.ListMeta{}, err
	}
	return got.Items, got.Metadata, nil
}

// Probe fails as Page would, and reads next to nothing.
func (f Feed) Probe(ctx context.Context) error {
	f.Only = "none"
	_, _, err := f.Page(ctx, "")
	return err
}

// Watch opens the stream of events after a resourceVersion. It is not retried: an informer does that.
func (f Feed) Watch(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	options.Watch = true
	query, err := metav1.ParameterCodec.EncodeParameters(&options, metav1.SchemeGroupVersion)
	if err != nil {
		return nil, err
	}
	r := f.request(query, asMetadata)
	body, err := r.build(f.Client.streams).Stream(ctx)
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return nil, f.Client.explain(r, err)
	}
	return body, err
}
