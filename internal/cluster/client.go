// Package cluster talks to an API server. Every request is retried within
// bounds, and every error says what to do.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/version"
)

// Workers is how many requests a caller should have under way at once.
const Workers = 32

const defaultTimeout = time.Minute

// Client sends requests to one API server. It is safe for concurrent use.
type Client struct {
	// A call has a time limit, and a stream has none.
	calls, streams *rest.RESTClient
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
	config.QPS, config.RateLimiter, config.WarningHandlerWithContext = -1, nil, newWarningRouter(config)
	// Bodies stay raw, so the serializer needs to know only a Status.
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the connection settings are unusable: %w; check the kubeconfig", err)
	}
	c := &Client{discovered: map[schema.GroupVersionKind]Resource{}}
	through := transport{c, cmp.Or(httpClient.Transport, http.DefaultTransport)}
	var streamErr error
	c.calls, err = rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: through, Timeout: config.Timeout})
	c.streams, streamErr = rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: through})
	if err := cmp.Or(err, streamErr); err != nil {
		return nil, fmt.Errorf("the server's address is unusable: %w; check the kubeconfig", err)
	}
	return c, nil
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

// on returns the request as one of a RESTClient, which is not to retry it: do decides that.
func (r request) on(client *rest.RESTClient) *rest.Request {
	made := client.Verb(r.method).AbsPath(r.path()).MaxRetries(0).SetHeader("Accept", cmp.Or(r.accept, "application/json"))
	for key := range r.query {
		made.Param(key, r.query.Get(key))
	}
	if r.body != nil {
		made.SetHeader("Content-Type", cmp.Or(r.contentType, "application/json")).Body(r.body)
	}
	return made
}

func (c *Client) send(ctx context.Context, r request) (answer, error) {
	e := &exchange{about: r.Address}
	// Each error is ours to report, so the RESTClient logs none.
	ctx = logr.NewContext(context.WithValue(ctx, exchangeKey{}, e), logr.Discard())
	var code int
	body, err := r.on(c.calls).Do(ctx).StatusCode(&code).Raw()
	if code >= http.StatusMultipleChoices {
		return answer{retryAfter: e.retryAfter}, statusError(r, code, body)
	}
	return answer{body, e.retryAfter}, err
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
