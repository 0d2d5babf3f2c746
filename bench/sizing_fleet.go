package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/vpagen/vpagen/internal/testing/testdump"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const sizedRelease = `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: service-%d, namespace: fleet}
spec:
  chart: {spec: {chart: charts/app, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values:
    logLevel: info
    resources:%s`

const sizedOverlay = `resources: [../../apps]
patches:
- target: {kind: HelmRelease}
  patch: |
    - {op: replace, path: /spec/values/logLevel, value: %s}
`

var resourcesBlock = regexp.MustCompile(`(?m)^        resources:((?:.*\n)(?:          .*\n)*)`)

// sizingFleet has clusters that each need another size than the base has. Half of its workloads come from a chart.
func (b *bench) sizingFleet() {
	const clusters, workloads = 10, 20
	check(os.Setenv("PATH", testtools.Path()))
	top := b.newCheckout()
	resources := resourcesBlock.FindStringSubmatch(workloadText(0, "fleet"))
	templated := strings.NewReplacer("service-0", "{{ .Release.Name }}", "value: info", "value: {{ .Values.logLevel }}",
		resources[0], "        resources: {{ toJson .Values.resources }}\n")
	writeFile(filepath.Join(top, "charts", "app", "Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}")
	writeFile(filepath.Join(top, "charts", "app", "templates", "app.yaml"), templated.Replace(workloadText(0, "fleet")))
	var manifests, dump string
	for i := range workloads / 2 {
		manifests += "---\n" + workloadText(i, "fleet") + fmt.Sprintf(sizedRelease, workloads/2+i, resources[1])
		dump += running(i) + running(workloads/2+i)
	}
	writeFile(filepath.Join(top, "apps", "all.yaml"), manifests)
	writeFile(filepath.Join(top, "apps", "kustomization.yaml"), "resources: [all.yaml]\n")
	config := []byte("apiVersion: vpagen.dev/v1\nkind: VPAProfiles\nclusters:\n")
	file := filepath.Join(top, "vpagen.yaml")
	args := []string{"rightsize", "--config", file, "--as-of", testdump.Date}
	for i := range clusters {
		name := fmt.Sprint("c", i)
		writeFile(filepath.Join(top, "overlays", name, "kustomization.yaml"), fmt.Sprintf(sizedOverlay, name))
		writeFile(filepath.Join(top, "clusters", name, "apps.yaml"),
			strings.Replace(fluxEntry, "./apps", "./overlays/"+name, 1))
		need := fmt.Sprintf("cpu: %dm", 200<<i)
		writeFile(filepath.Join(top, name+".txt"), strings.ReplaceAll(dump, "cpu: 60m", need))
		config = fmt.Appendf(config, "- {name: %[1]s, paths: [clusters/%[1]s], output: vpas/%[1]s.yaml}\n", name)
		args = append(args, "--from", filepath.Join(top, name+".txt"))
	}
	writeFile(file, string(config))
	cold := func(want string, times int, program string, args ...string) func() sample {
		return func() sample {
			check(os.RemoveAll(filepath.Join(top, "vpas")))
			check(os.Setenv("VPAGEN_CACHE_DIR", must(os.MkdirTemp(b.folder, "cache-"))))
			return b.run("", want, times, program, args...)
		}
	}
	compare(5, cold("cpu: 400m", workloads, b.vpactl, args...),
		cold(fmt.Sprintf(" %d VPAs", workloads), clusters, b.vpagen, "render", "--config", file)).
		printTime("rightsize 10 clusters, each to its own sizes, against a cold render")
}
