package cluster

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

type (
	gateKey     struct{}
	listenerKey struct{}
	exchangeKey struct{}
)

// WithGate returns a context in which no write is sent, nor sent again, once gate gives an error. Nil lifts a gate.
func WithGate(ctx context.Context, gate func() error) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// Warning is advice that the server sent along with an answer, such as an admission policy's.
type Warning struct {
	// About is what the request was for.
	About Address
	Text  string
}

// WithListener returns a context in which listener is called with each warning, concurrently.
// Without one, warnings go to the handler of the rest.Config.
func WithListener(ctx context.Context, listener func(Warning)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// An exchange travels in a request's context. It carries what the RESTClient does not pass
// between the caller and the transport.
type exchange struct {
	about      Address
	retryAfter time.Duration
}

func exchangeOf(ctx context.Context) *exchange {
	if e, found := ctx.Value(exchangeKey{}).(*exchange); found {
		return e
	}
	return &exchange{}
}

// warningRouter is the RESTClient's handler of warnings.
type warningRouter struct {
	fallback rest.WarningHandlerWithContext
}

func (w warningRouter) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	const persistent = 299 // the only code that an API server uses
	if listener, found := ctx.Value(listenerKey{}).(func(Warning)); !found {
		w.fallback.HandleWarningHeaderWithContext(ctx, code, agent, text)
	} else if code == persistent && text != "" {
		listener(Warning{exchangeOf(ctx).about, text})
	}
}

// plainHandler adapts the older kind of handler.
type plainHandler struct{ rest.WarningHandler }

func (h plainHandler) HandleWarningHeaderWithContext(_ context.Context, code int, agent, text string) {
	h.HandleWarningHeader(code, agent, text)
}

func newWarningRouter(config *rest.Config) warningRouter {
	switch {
	case config.WarningHandlerWithContext != nil:
		return warningRouter{config.WarningHandlerWithContext}
	case config.WarningHandler != nil:
		return warningRouter{plainHandler{config.WarningHandler}}
	}
	return warningRouter{plainHandler{rest.WarningLogger{}}}
}

// transport checks the gate before a write, and reads the response headers that the RESTClient does not expose.
type transport struct {
	client *Client
	next   http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if gate, _ := r.Context().Value(gateKey{}).(func() error); gate != nil && r.Method != http.MethodGet {
		if err := gate(); err != nil {
			return nil, err
		}
		r = gated(r, gate)
	}
	response, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	t.client.answered.Store(true)
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.client.skew.Store(int64(time.Until(date)))
	}
	exchangeOf(r.Context()).retryAfter = retryAfter(response.Header, t.client.Now())
	return response, nil
}

// gated checks the gate again as the body is read, which is after any wait for credentials or a connection.
func gated(r *http.Request, gate func() error) *http.Request {
	if r.Body == nil || r.GetBody == nil {
		return r
	}
	guarded := r.Clone(r.Context())
	guarded.Body = gatedBody{r.Body, gate}
	guarded.GetBody = func() (io.ReadCloser, error) {
		body, err := r.GetBody()
		return gatedBody{body, gate}, err
	}
	return guarded
}

type gatedBody struct {
	io.ReadCloser
	gate func() error
}

func (b gatedBody) Read(into []byte) (int, error) {
	if err := b.gate(); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(into)
}
