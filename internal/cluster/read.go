package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/parallel"
)

const (
	pageSize = "1000"
	// fewNamespaces is the most that are listed one by one. For more, one list of all namespaces is cheaper.
	fewNamespaces = 4
)

func call[T any](ctx context.Context, c *Client, r request) (*T, error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(body, value); err != nil {
		return nil, r.malformedAnswer(err)
	}
	return value, nil
}

func (r request) malformedAnswer(err error) error {
	return fmt.Errorf("the answer to %s %s is not what an API server sends: %w; check --context and any proxy",
		r.method, r.path(), err)
}

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, at Address) (*T, error) {
	return call[T](ctx, c, request{method: http.MethodGet, Address: at, accept: accept[T](asMetadata)})
}

// Find is Get, but returns nil for an object that does not exist.
func Find[T any](ctx context.Context, c *Client, at Address) (*T, error) {
	found, err := Get[T](ctx, c, at)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

type page[T any] struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

// readPage decodes the items in parallel, which is most of what a run with nothing to change does.
func readPage[T any](ctx context.Context, c *Client, r request) (*page[T], error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	decoded := &page[T]{}
	if metadata, ok := any(decoded).(*page[metav1.PartialObjectMetadata]); ok && isProtobuf(body) {
		if err := decodeProtobuf(body, metadata); err != nil {
			return nil, r.malformedAnswer(err)
		}
		return decoded, nil
	}
	var raw page[json.RawMessage]
	if err := json.Unmarshal(body, &raw); err != nil {
		return nil, r.malformedAnswer(err)
	}
	decoded.Metadata, decoded.Items = raw.Metadata, make([]T, len(raw.Items))
	errs := make([]error, len(raw.Items))
	parallel.Compute(len(raw.Items), func(i int) { errs[i] = json.Unmarshal(raw.Items[i], &decoded.Items[i]) })
	if err := cmp.Or(errs...); err != nil {
		return nil, fmt.Errorf("an object in %s is malformed: %w; correct it with kubectl edit", r.path(), err)
	}
	return decoded, nil
}

// List reads a collection page by page. It starts again if its token expires on the way.
func List[T any](ctx context.Context, c *Client, in Address, labelSelector string) (items []T, err error) {
	const maxRestarts = 3
	query := url.Values{"limit": {pageSize}}
	if labelSelector != "" {
		query.Set("labelSelector", labelSelector)
	}
	r := request{method: http.MethodGet, Address: in, query: query, accept: accept[T](asBinaryMetadataList)}
	for restarts := 0; ; {
		got, err := readPage[T](ctx, c, r)
		if apierrors.IsResourceExpired(err) && restarts < maxRestarts {
			items = nil
			restarts++
			query.Del("continue")
			continue
		}
		if err != nil {
			return nil, err
		}
		items = append(items, got.Items...)
		if got.Metadata.Continue == "" {
			return items, nil
		}
		query.Set("continue", got.Metadata.Continue)
	}
}

// ListIn reads a resource in some namespaces, and maybe others too, in few
// requests. It needs rights in those namespaces only. Where it was forbidden
// to list, it returns that namespace's error and goes on.
func ListIn[T any](
	ctx context.Context,
	c *Client,
	resource Resource,
	namespaces []string,
) (items []T, forbidden map[string]error, err error) {
	if len(namespaces) > fewNamespaces {
		if items, err = List[T](ctx, c, resource.In(""), ""); !apierrors.IsForbidden(err) {
			return items, nil, err
		}
	}
	lists, errs := make([][]T, len(namespaces)), make([]error, len(namespaces))
	parallel.Each(len(namespaces), Workers, func(i int) {
		lists[i], errs[i] = List[T](ctx, c, resource.In(namespaces[i]), "")
	})
	forbidden = map[string]error{}
	for i, err := range errs {
		if apierrors.IsForbidden(err) {
			forbidden[namespaces[i]] = err
		} else if err != nil {
			return nil, nil, err
		}
	}
	return slices.Concat(lists...), forbidden, nil
}
