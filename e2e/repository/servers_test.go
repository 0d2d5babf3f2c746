package repository

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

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
	pushTagged(t, strings.TrimPrefix(s.registry, "oci://")+"/tagged")
	return s
}

// pushTagged pushes under tags that helm would not give. Each artifact's workload has its tag in a label.
func pushTagged(t *testing.T, repository string) {
	const workload = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '%s', labels: {team: tag-%s}}, " +
		"spec: {template: {spec: {containers: [{name: app}]}}}}"
	for _, tag := range []string{"latest", "main", "1.2", "1.2.5", "1.3.0_b7", "v1.4.0", "pushed", "manifests"} {
		folder, mediaType := "tagged/", "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
		if tag == "pushed" || tag == "manifests" {
			folder, mediaType = "", "application/vnd.cncf.flux.content.v1.tar+gzip"
		}
		files := map[string][]byte{
			folder + "Chart.yaml":         []byte("{apiVersion: v2, name: tagged, version: 1.0.0}"),
			folder + "templates/web.yaml": fmt.Appendf(nil, workload, "{{ .Release.Name }}", tag),
		}
		if tag == "manifests" {
			files = map[string][]byte{
				"app/kustomization.yaml": []byte("resources: [web.yaml]"),
				"app/web.yaml":           fmt.Appendf(nil, workload, tag, tag),
			}
		}
		layer, errLayer := crane.Layer(files)
		image, err := mutate.Append(empty.Image, mutate.Addendum{Layer: layer, MediaType: types.MediaType(mediaType)})
		if err := errors.Join(errLayer, err, crane.Push(image, repository+":"+tag)); err != nil {
			t.Fatal(err)
		}
	}
}
