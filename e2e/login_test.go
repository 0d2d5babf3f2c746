package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestAnOIDCKubeconfigWorks(t *testing.T) {
	t.Parallel()
	claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(time.Hour).Unix()))
	token := "e30." + claims + ".signature"
	var authorized atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorized.Store(r.Header.Get("Authorization") == "Bearer "+token)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"items": []}`)
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	testtools.WriteFile(t, kubeconfig, fmt.Sprintf(`
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: a, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %[1]q, client-id: a, id-token: %q}}}}]
`, server.URL, token))
	got := testtools.Run(t, exec.Command(testtools.Vpactl(t), "list", "--kubeconfig", kubeconfig))
	if got.Status != 0 || !authorized.Load() {
		t.Errorf("authorized is %v, and %+v", authorized.Load(), got)
	}
}
