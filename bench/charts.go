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
	b.clusters(manifests)
}

const fluxEntry = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}
`

// clusters has an entry folder for each cluster, and all deploy the same releases.
func (b *bench) clusters(releaseManifests string) {
	rendering := func(count int, cold bool) func() sample {
		top := b.newCheckout()
		writeFile(filepath.Join(top, "apps", "releases.yaml"), releaseManifests)
		config := []byte("apiVersion: vpagen.dev/v1\nkind: VPAProfiles\nclusters:\n")
		for i := range count {
			writeFile(filepath.Join(top, "clusters", fmt.Sprint(i), "apps.yaml"), fluxEntry)
			config = fmt.Appendf(config, "- {name: c%[1]d, paths: [clusters/%[1]d], output: vpas/%[1]d.yaml}\n", i)
		}
		writeFile(filepath.Join(top, "vpagen.yaml"), string(config))
		return func() sample {
			check(os.RemoveAll(filepath.Join(top, "vpas")))
			if cold {
				check(os.Setenv("VPAGEN_CACHE_DIR", must(os.MkdirTemp(b.folder, "cache-"))))
			}
			written := fmt.Sprintf(" %d VPAs", releases*components)
			return b.run("", written, count, b.vpagen, "render", "--config", filepath.Join(top, "vpagen.yaml"))
		}
	}
	compare(5, rendering(20, true), rendering(1, true)).printTime("render 20 clusters of those, cold, against one")
	compare(5, rendering(20, false), rendering(1, false)).printTime("… warm")
	compare(5, rendering(200, false), rendering(20, false)).printCPU("render 200 clusters, warm, against a tenth: cpu")
}
