package applier_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func answer(code int, header http.Header, body string) *http.Response {
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}
}

func TestTransientErrorsAreRetried(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]testcluster.Interceptor{
		"429": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(429, nil, "slow down"), nil
		},
		"503": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(503, nil, "<html>"), nil
		},
		"time-out": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return nil, os.ErrDeadlineExceeded
		},
		"answer lost": func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if response, err := next.RoundTrip(r); err == nil {
				_ = response.Body.Close()
			}
			return nil, io.ErrUnexpectedEOF
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.cluster.EnforcePolicy(t)
			var counts sync.Map
			f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				count, _ := counts.LoadOrStore(testcluster.Describe(r), &atomic.Int32{})
				if count.(*atomic.Int32).Add(1)%3 == 1 {
					return fail(r, next)
				}
				return next.RoundTrip(r)
			})
			f.apply(beforeCut...)
			f.mark("frozen-deployment", "frozen")
			f.apply(duringCut...)
			f.expectInput(duringCut)
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.tap.Intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		// Without the header there would be four tries in this time.
		time.AfterFunc(2*time.Second, cancel)
		return answer(429, http.Header{"Retry-After": {"50"}}, ""), nil
	})
	if _, err := f.Members(ctx, "shop"); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	expect(t, "requests", len(f.tap.Take()), 1)
}

func TestRetriesAreBounded(t *testing.T) {
	f := newFixture(t)
	f.tap.Intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return answer(500, nil, "broken"), nil
	})
	f.refused(applier.Options{}, f.render(web), "broken")
	expect(t, "requests", len(f.tap.Take()), 6)
}

func TestExpiredListTokenStartsTheListAgain(t *testing.T) {
	f := newFixture(t)
	f.apply(fleet(3, "profile: observe")...)
	var expired atomic.Bool
	f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		query := r.URL.Query()
		if query.Has("continue") && strings.HasSuffix(r.URL.Path, "autoscalers") && !expired.Swap(true) {
			return answer(410, nil, `{"kind":"Status","status":"Failure","reason":"Expired","code":410}`), nil
		}
		query.Set("limit", "1")
		r.URL.RawQuery = query.Encode()
		return next.RoundTrip(r)
	})
	f.tap.Take()
	expect(t, "unchanged", f.apply(fleet(3, "profile: observe")...).Count(applier.Unchanged), 3)
	f.expectNoWrites()
	expect(t, "a token expired", expired.Load(), true)
}

func TestUnreachableServer(t *testing.T) {
	f := newFixture(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.must(listener.Close())
	f.connect(&rest.Config{Host: "https://" + listener.Addr().String()})
	f.refused(applier.Options{}, f.render(web), "cannot reach the API server at https://"+listener.Addr().String())
}

func TestMissingNamespace(t *testing.T) {
	f := newFixture(t)
	input := f.render(api, inNamespace(web, "nowhere"))
	result := f.refused(applier.Options{}, input, "namespace nowhere does not exist; create it first")
	f.expectChanges(result, "created api-deployment", "failed web-deployment")
	f.expectRecord("api-deployment current")
}
