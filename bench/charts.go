package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const (
	charts, releases = 10, 50
	// Each chart has this many Deployments, and four more objects for each.
	components = 4
)

const fluxSource = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: fleet}
spec: {url: %q}
`

const fluxRelease = `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: release-%[1]d, namespace: fleet}
spec:
  chart:
    spec: {chart: chart-%[2]d, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}
  values: {logLevel: level-%[1]d}
`

const componentExtras = `---
apiVersion: v1
kind: Service
metadata: {name: service-%[1]d}
spec: {selector: {app: service-%[1]d}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Secret
metadata: {name: service-%[1]d}
stringData: {token: {{ randAlphaNum 32 | quote }}}
`

const helmTemplate = `"$1" template release-%[1]d "$2/chart-%[2]d-1.0.0.tgz" -n fleet --set logLevel=level-%[1]d
`

func writeFile(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

// packageCharts returns a folder that is a Helm repository.
func (b *bench) packageCharts(helm string) string {
	repository := must(os.MkdirTemp(b.folder, "repository-"))
	templated := strings.NewReplacer("service-", "{{ .Release.Name }}-", "value: info", "value: {{ .Values.logLevel }}")
	for i := range charts {
		folder := must(os.MkdirTemp(b.folder, "chart-"))
		metadata := fmt.Sprintf("{apiVersion: v2, name: chart-%d, version: 1.0.0}", i)
		writeFile(filepath.Join(folder, "Chart.yaml"), metadata)
		for n := range components {
			text := workloadText(n, "fleet") + fmt.Sprintf(neighbours, n, "fleet") + fmt.Sprintf(componentExtras, n)
			writeFile(filepath.Join(folder, "templates", fmt.Sprintf("%d.yaml", n)), templated.Replace(text))
		}
		b.run("", "Successfully packaged", 1, helm, "package", folder, "--destination", repository)
	}
	check(b.command(helm, "repo", "index", repository).Run())
	return repository
}

// charts times a cold run of ours with its downloads. The baseline reads local archives.
func (b *bench) charts() {
	helm := must(testtools.Find("helm"))
	check(os.Setenv("PATH", testtools.Path()))
	repository := b.packageCharts(helm)
	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	defer server.Close()

	manifests, loop := fmt.Sprintf(fluxSource, server.URL), "set -e\n"
	for i := range releases {
		manifests += fmt.Sprintf(fluxRelease, i, i%charts)
		loop += fmt.Sprintf(helmTemplate, i, i%charts)
	}
	file := filepath.Join(b.folder, "releases.yaml")
	writeFile(file, manifests)
	baseline := func() sample {
		return b.run("", aDeployment, releases*components, "/bin/sh", "-c", loop, "sh", helm, repository)
	}
	warm := func() sample {
		return b.run("", aVPA, releases*components, b.vpagen, "render", file, "--expand", "--only-vpas")
	}
	cold := func() sample {
		check(os.Setenv("VPAGEN_CACHE_DIR", must(os.MkdirTemp(b.folder, "cache-"))))
		return warm()
	}
	compare(5, cold, baseline).printTime("expand 50 HelmReleases, cold")
	compare(5, warm, baseline).printTime("… warm")
}
