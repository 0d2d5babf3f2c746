package testcluster

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Interceptor handles a request in place of the transport. It calls next to let the request reach the server.
type Interceptor func(r *http.Request, next http.RoundTripper) (*http.Response, error)

// Tap records the requests of a client, and may tamper with them.
type Tap struct {
	mutex     sync.Mutex
	requests  []string
	intercept Interceptor
}

// Describe names a request by method and path, and says if it is a dry run.
func Describe(r *http.Request) string {
	if r.URL.Query().Has("dryRun") {
		return r.Method + " " + r.URL.Path + " (dry run)"
	}
	return r.Method + " " + r.URL.Path
}

// Intercept replaces the interceptor. Nil removes it.
func (tap *Tap) Intercept(intercept Interceptor) {
	tap.mutex.Lock()
	defer tap.mutex.Unlock()
	tap.intercept = intercept
}

// Take returns the requests since the last call.
func (tap *Tap) Take() (requests []string) {
	tap.mutex.Lock()
	defer tap.mutex.Unlock()
	requests, tap.requests = tap.requests, nil
	return requests
}

// TakeWrites is Take without the reads.
func (tap *Tap) TakeWrites() []string {
	isRead := func(request string) bool { return strings.HasPrefix(request, http.MethodGet) }
	return slices.DeleteFunc(tap.Take(), isRead)
}

type tapTransport struct {
	tap  *Tap
	next http.RoundTripper
}

func (t tapTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.tap.mutex.Lock()
	t.tap.requests = append(t.tap.requests, Describe(r))
	intercept := t.tap.intercept
	t.tap.mutex.Unlock()
	if intercept != nil {
		return intercept(r, t.next)
	}
	return t.next.RoundTrip(r)
}

// Wrap returns a copy of a config whose requests pass through the tap.
func (tap *Tap) Wrap(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tapTransport{tap, next} })
	return config
}

// Kubeconfig starts a proxy on loopback that passes requests through the tap,
// with the config's credentials, and returns a kubeconfig file that points at it.
func (tap *Tap) Kubeconfig(t testing.TB, config *rest.Config, namespace string) string {
	t.Helper()
	transport, err := rest.TransportFor(tap.Wrap(config))
	if err != nil {
		t.Fatal(err)
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(server) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	})
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	file := filepath.Join(t.TempDir(), "kubeconfig")
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"tap": {Server: proxy.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"tap": {Cluster: "tap", Namespace: namespace}},
		CurrentContext: "tap",
	}, file)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Mutate stands in for a mutating webhook: it replaces a text in the body of each request.
func Mutate(from, to string) Interceptor {
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.ContentLength == 0 {
			return next.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		mutated := strings.NewReader(strings.ReplaceAll(string(body), from, to))
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(mutated)
		r.GetBody = nil
		r.ContentLength = mutated.Size()
		return next.RoundTrip(r)
	}
}
