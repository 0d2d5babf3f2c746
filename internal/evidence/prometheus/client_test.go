package prometheus

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vpagen/vpagen/internal/evidence"
	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const (
	token    = "hunter2"
	noResult = `"status":"success","data":{"resultType":"matrix","result":[]}`
	withAuth = "{authorization: {credentials_file: token}, http_headers: {X-Scope-OrgID: {secrets: [" + token + "]}}}"
)

// readWith fails the test if the error has the token. The config can name the files token and ca.
func readWith(t *testing.T, address, config, ca string) error {
	t.Helper()
	folder := t.TempDir()
	for name, text := range map[string]string{"http.yaml": config, "token": token + "\n", "ca": ca} {
		testtools.WriteFile(t, filepath.Join(folder, name), text)
	}
	_, err := Read(t.Context(), Request{URL: address, HTTPConfigFile: filepath.Join(folder, "http.yaml"),
		Window: evidence.Window{End: metrics.End, Hours: 4}})
	if err == nil || strings.Contains(err.Error(), token) {
		t.Fatalf("the error is %v", err)
	}
	return err
}

func TestTheHTTPConfigGivesTLSTheTokenAndTheTenant(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("X-Scope-OrgID") != token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method != http.MethodGet: // as the API server's proxy does for a role that may only get
			w.WriteHeader(http.StatusForbidden)
		case r.FormValue("partial_response") == "false" && r.FormValue("deny_partial_response") == "1":
			_, _ = fmt.Fprint(w, "{"+noResult+"}")
		}
	}))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	config := "\ufeff{tls_config: {ca_file: ca},\r\n" + withAuth[1:]
	if err := readWith(t, server.URL, config, string(ca)); !errors.Is(err, ErrNoSeries) {
		t.Error(err)
	}
}

func TestNothingFollowsARedirectToAnotherHost(t *testing.T) {
	var reached atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"/login?token="+token, http.StatusTemporaryRedirect)
	})
	if err := readWith(t, address, withAuth, ""); !errors.Is(err, ErrRedirect) || reached.Load() {
		t.Errorf("got %v; the other was reached: %t", err, reached.Load())
	}
}

func TestAPartialAnswerIsAnError(t *testing.T) {
	for _, mark := range []string{`"warnings":["a store is down"]`, `"isPartial":true`} {
		address := serve(t,
			func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{"+mark+","+noResult+"}") })
		if err := readWith(t, address, "{}", ""); !errors.Is(err, ErrPartial) {
			t.Errorf("%s: %v", mark, err)
		}
	}
}

func TestAnAnswerThatNeverEndsIsCutOff(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	if err := readWith(t, address, "{}", ""); !errors.Is(err, errTooLarge) {
		t.Error(err)
	}
}

func TestNoErrorHasACredential(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized, http.StatusBadGateway} {
		echo := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"status":"error","error":"bad %s", "%[1]s`, token)
		})
		for _, config := range []string{
			withAuth, "authorization: " + token, "basic_auth: {password: " + token, token,
			"oauth2: {client_id: a, client_secret: " + token + ", token_url: '" + echo + "'}",
			"proxy_url: 'http://me:" + token + "%zz@127.0.0.1:1'", "basic_auth: {password: *" + token + "}",
			"authorization: {credentials:" + token + "}",
			"oauth2: {client_id: a, client_secret: b, token_url: 'http://me:" + token + "%zz@127.0.0.1:1'}",
		} {
			_ = readWith(t, echo, config, "")
		}
		_ = readWith(t, strings.Replace(echo, "//", "//me:"+token+"@", 1), "{}", "")
		_ = readWith(t, echo+"?token="+token, "{}", "")
	}
}
