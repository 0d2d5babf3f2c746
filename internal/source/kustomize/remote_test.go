package kustomize

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
)

type silentServer struct{}

func (silentServer) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, context.Cause(request.Context())
}

func TestADownloadHasATimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := limitedTransport{RoundTripper: silentServer{}, allowed: true}
		response, err := transport.RoundTrip(httptest.NewRequest(http.MethodGet, "/", nil))
		if err == nil {
			_ = response.Body.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "longer than the limit of 30s") {
			t.Errorf("got %v", err)
		}
	})
}
