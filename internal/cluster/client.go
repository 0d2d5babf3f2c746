// Package cluster talks to an API server. Every request is retried within
// bounds, and every error says what to do.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/version"
)

// Workers is how many requests a caller should have under way at once.
const Workers = 32

const defaultTimeout = time.Minute

// Client sends requests to one API server. It is safe for concurrent use.
type Client struct {
	http *http.Client
	base *url.URL
	// skew is how far the server's clock is ahead of ours, in nanoseconds.
	skew     atomic.Int64
	answered atomic.Bool

	discovering sync.Mutex
	discovered  map[schema.GroupVersionKind]Resource
	// scalable has the discovered resources with a scale subresource.
	scalable sync.Map
}

// New returns a client. It sets no rate limit of its own, and relies on the server's priority and fairness.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, keys.FieldManager+"/"+version.String())
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the connection settings are unusable: %w; check the kubeconfig", err)
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("the server's address is unusable: %w; check the kubeconfig", err)
	}
	return &Client{http: httpClient, base: base, discovered: map[schema.GroupVersionKind]Resource{}}, nil
}

// Now returns the server's time, to about a second, so that clients with wrong clocks agree on it.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

// Address names an object or, without Name, a collection. Without Namespace that spans all namespaces.
type Address struct {
	Resource        Resource
	Namespace, Name string
}

func (a Address) path() string {
	namespace := ""
	if a.Resource.Namespaced && a.Namespace != "" {
		namespace = "namespaces/" + a.Namespace
	}
	return path.Join(groupPath(a.Resource.GroupVersion()), namespace, a.Resource.Resource, a.Name)
}

func groupPath(groupVersion schema.GroupVersion) string {
	if groupVersion.Group == "" {
		return "/api/" + groupVersion.Version
	}
	return "/apis/" + groupVersion.String()
}

type request struct {
	method string
	Address
	query               url.Values
	contentType, accept string
	body                []byte
}

// answer is a response that has been read to its end.
type answer struct {
	body       []byte
	retryAfter time.Duration
}

func (c *Client) open(ctx context.Context, client *http.Client, r request) (*http.Response, error) {
	target := c.base.JoinPath(r.path())
	target.RawQuery = r.query.Encode()
	req, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	if r.body != nil {
		req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	}
	return client.Do(req)
}

func (c *Client) send(ctx context.Context, r request) (answer, error) {
	response, err := c.open(ctx, c.http, r)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	c.answered.Store(true)
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.skew.Store(int64(time.Until(date)))
	}
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer{body: body}, err
	}
	return answer{retryAfter: retryAfter(response.Header, c.Now())}, statusError(r, response.StatusCode, body)
}

func statusError(r request, code int, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	const longestMessage = 300
	message := string(bytes.TrimSpace(body[:min(len(body), longestMessage)]))
	return apierrors.NewGenericServerResponse(code, r.method, r.Resource.GroupResource(), r.Name, message, 0, true)
}
