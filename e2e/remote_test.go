package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestRemoteResourcesAreTheOperatorsChoice(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/endless":
			_, _ = io.Copy(w, endlessComment{})
		case "/bomb":
			_, _ = io.WriteString(w, aliasBomb())
		default:
			_, _ = io.WriteString(w, "{apiVersion: v1, kind: Service, metadata: {name: remote}}")
		}
	}))
	defer server.Close()
	argocd := func(kustomization string, flags ...string) testtools.Outcome {
		cmd := exec.Command(testtools.Vpagen(t), append([]string{"argocd"}, flags...)...)
		cmd.Dir = t.TempDir()
		kustomization = strings.ReplaceAll(kustomization, "URL", server.URL)
		testtools.WriteFile(t, filepath.Join(cmd.Dir, "kustomization.yaml"), kustomization)
		return testtools.Run(t, cmd)
	}
	for _, kustomization := range []string{
		"resources: [URL/service]",
		"configMapGenerator: [{name: a, files: [key=URL/service]}]",
		"replacements: [{path: URL/service}]",
		`transformers: ["{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: 'URL/service'}"]`,
	} {
		got := argocd(kustomization)
		if got.Status != 1 || !strings.Contains(got.Stderr, "--allow-remote") || requests.Load() > 0 {
			t.Errorf("%s: %d requests, and %+v", kustomization, requests.Load(), got)
		}
	}
	if got := argocd("resources: [URL/service]", "--allow-remote"); !strings.Contains(got.Stdout, "name: remote") {
		t.Errorf("with --allow-remote: %+v", got)
	}
	for path, want := range map[string]string{"endless": "larger than the limit of 64 MiB", "bomb": "aliases expand"} {
		got := argocd("resources: [URL/"+path+"]", "--allow-remote")
		if got.Status != 1 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: %+v", path, got)
		}
	}
}
