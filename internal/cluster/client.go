// Package cluster talks to an API server. Every request is retried within
// bounds, and every error says what to do.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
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
	skew atomic.Int64
	// answered is true once the server has responded to any request.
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
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandlerWithContext = newWarningRouter(config)
	if config.Dial == nil && config.Transport == nil {
		// Without a dialer client-go may take the default transport, which carries the limits for kustomize.
		config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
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
	timed := &http.Client{Transport: through, Timeout: config.Timeout}
	c.calls, err = rest.UnversionedRESTClientForConfigAndClient(config, timed)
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

// A reply is a response that has been read to its end.
type reply struct {
	body       []byte
	retryAfter time.Duration
}

// build returns the request for a RESTClient, with its retries off: Client.do has its own.
func (r request) build(client *rest.RESTClient) *rest.Request {
	made := client.Verb(r.method).AbsPath(r.path()).MaxRetries(0)
	made.SetHeader("Accept", cmp.Or(r.accept, "application/json"))
	for key := range r.query {
		made.Param(key, r.query.Get(key))
	}
	if r.body != nil {
		made.SetHeader("Content-Type", cmp.Or(r.contentType, "application/json")).Body(r.body)
	}
	return made
}

func (c *Client) send(ctx context.Context, r request) (reply, error) {
	e := &exchange{about: r.Address}
	// Each error is ours to report, so the RESTClient logs none.
	ctx = logr.NewContext(context.WithValue(ctx, exchangeKey{}, e), logr.Discard())
	var code int
	body, err := r.build(c.calls).Do(ctx).StatusCode(&code).Raw()
	if code >= http.StatusMultipleChoices {
		return reply{retryAfter: e.retryAfter}, statusError(r, code, body)
	}
	return reply{body, e.retryAfter}, err
}

func statusError(r request, code int, body []byte) error {
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	const maxMessage = 300
	message := string(bytes.TrimSpace(body[:min(len(body), maxMessage)]))
	return apierrors.NewGenericServerResponse(code, r.method, r.Resource.GroupResource(), r.Name, message, 0, true)
}
