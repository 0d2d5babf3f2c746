package repository

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// servers have the chart web in the versions 1.0.0 and 1.1.0, on loopback.
type servers struct {
	// repository is the URL of a Helm repository. Under /private it wants the login me:letmein.
	repository string
	// registry is the URL of an OCI registry's folder of charts, and packages a folder with the archives.
	registry, packages string
}

func newServers(t *testing.T) servers {
	packages := t.TempDir()
	files := http.FileServer(http.Dir(packages))
	routes := http.NewServeMux()
	routes.Handle("/", files)
	routes.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "letmein" {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/private", files).ServeHTTP(w, r)
	})
	repository := httptest.NewServer(routes)
	oci := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(repository.Close)
	t.Cleanup(oci.Close)

	s := servers{
		repository: repository.URL,
		registry:   strings.Replace(oci.URL, "http:", "oci:", 1) + "/charts",
		packages:   packages,
	}
	helm := func(args ...string) {
		cmd := exec.Command(testtools.Need(t, "helm"), args...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		testtools.MustRun(t, cmd)
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		helm("package", filepath.Join("testdata", "charts", "web"), "--version", version, "--destination", packages)
		helm("push", "--plain-http", filepath.Join(packages, "web-"+version+".tgz"), s.registry)
	}
	helm("repo", "index", packages)
	return s
}
