package repository

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func archiveOf(t *testing.T, files map[string]string) []byte {
	t.Helper()
	return []byte(newSandbox(t, "helm", files).run("tar -czf - web").Stdout)
}

func TestOnlyAVerifiedChartIsCached(t *testing.T) {
	t.Parallel()
	chart := archiveOf(t, map[string]string{
		"web/Chart.yaml":       "{apiVersion: v2, name: web, version: 1.0.0}",
		"web/templates/a.yaml": service,
	})
	noChart := archiveOf(t, map[string]string{"web/README": "moved"})
	digest := func(archive []byte) string { return fmt.Sprintf("%x", sha256.Sum256(archive)) }
	for name, c := range map[string]struct {
		archive        []byte
		digest         string
		status, cached int
	}{
		"sound":        {chart, digest(chart), 0, 1},
		"wrong digest": {chart, digest(noChart), 1, 0},
		"no digest":    {chart, "", 0, 0},
		"no chart":     {noChart, digest(noChart), 1, 0},
	} {
		for _, private := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " private=", private), func(t *testing.T) {
				t.Parallel()
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if _, _, loggedIn := r.BasicAuth(); private && !loggedIn {
						http.Error(w, "log in", http.StatusUnauthorized)
					} else if r.URL.Path == "/index.yaml" {
						_, _ = fmt.Fprintf(w, "apiVersion: v1\nentries: {web: [{apiVersion: v2, name: web, "+
							"version: 1.0.0, urls: [web-1.0.0.tgz], digest: %q}]}", c.digest)
					} else {
						_, _ = w.Write(c.archive)
					}
				}))
				defer server.Close()
				s := newSandbox(t, "helm", map[string]string{
					"kustomization.yaml": "helmCharts: [{name: web, version: 1.0.0, repo: '" + server.URL + "'}]",
				})
				if private {
					s.run("helm repo add mine " + server.URL + " --username me --password letmein")
				}
				got := s.run("vpagen render .")
				if cached, _ := os.ReadDir(filepath.Join(s.cache, "charts")); got.Status != c.status ||
					len(cached) != c.cached {
					t.Errorf("%d archives are cached, and %+v", len(cached), got)
				}
			})
		}
	}
}
