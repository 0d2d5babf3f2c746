package flux

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/artifact/storage"
	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/tar"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %s
  namespace: shop
  labels:
    team: t%s
  annotations: {kustomize.toolkit.fluxcd.io/substitute: %s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 10m, memory: %[4]dMi}}}]}
`

const memoryPatch = "- {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 7Mi}"

var ignoreRules = []string{
	"/*", "!/apps/", "!/apps/a.yaml", "*.yml", "b.yaml", "deep/", "/apps/deep/*", "!c.yaml", "**/d.yaml", "sub",
	"kustomization.yaml", "/base", "# a comment", "!.github/",
}

func TestDrawnKustomizationsBuildAsUnderFlux(t *testing.T) {
	compareDraws(t, 100, func(d drawn) ([]byte, error) {
		ignore := strings.Join(some(d, pick(d, 0, 2), ignoreRules...), "\n")
		d.deploy("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system",
			object{"spec": object{"url": "https://git.example.com/fleet", "ignore": ignore}})
		variables := d.deploy("v1", "ConfigMap", "variables",
			object{"data": d.sometimes(object{"A": "map", "B": "Two\nlines", "EMPTY": ""})})
		spec := d.sometimes(object{
			"targetNamespace": "moved", "namePrefix": "p-", "nameSuffix": "-s",
			"patches": []object{{
				"target": object{"kind": "Deployment", "name": pick(d, ".*", "a.*", "p-.*")},
				"patch":  memoryPatch,
			}},
			"components": some(d, 1, "../component", "../absent"),
			"postBuild": d.sometimes(object{
				"substitute":         d.sometimes(object{"A": "own", "C": "c"}),
				"substituteFrom":     []object{{"kind": "ConfigMap", "name": "variables"}},
				"substituteStrategy": "Always",
			}),
		})
		d.drawTree(spec["postBuild"] != nil)
		spec["path"] = pick(d, "./apps", "apps/", "/apps", "../apps")
		spec["ignoreMissingComponents"] = d.IntN(4) > 0
		spec["sourceRef"] = object{"kind": "GitRepository", "name": "flux-system"}
		kustomization := d.deploy("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", object{"spec": spec})
		return d.reconcile(d.pack(ignore), kustomization, d.clientWith(variables))
	})
}

func (d drawn) drawTree(withVariables bool) {
	for i, file := range []string{
		"apps/a.yaml", "apps/b.yaml", "apps/e.yml", "apps/deep/c.yaml", "apps/deep/er/d.yaml", "apps/sub/f.yaml",
		"apps/sub/unlisted.yaml", "apps/.github/g.yaml", "apps/h.json", "base/i.yaml", "linked/j.yaml",
	} {
		name, _, _ := strings.Cut(filepath.Base(file), ".")
		// A variable that stays as it is makes the label invalid, and so the render fail.
		expression, substitute := "", pick(d, "enabled", "enabled", "enabled", "disabled")
		if withVariables && (substitute == "enabled" || d.IntN(10) == 0) {
			expression = pick(d, "", "${A}", "${B,,}", "${C:=x}", "${EMPTY:-y}", "${UNSET}", "${A:0:1}")
		}
		d.write(file, fmt.Sprintf(deployment, name, expression, substitute, 100+i))
	}
	d.write("apps/sub/kustomization.yaml", "resources: [f.yaml"+pick(d, "", ", ../../base/i.yaml")+"]\n")
	d.write("component/kustomization.yaml",
		"{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, nameSuffix: -c}\n")
	own := pick(d, "", "", "", "", "resources:\n", "{namespace: own, namePrefix: o-, resources: [a.yaml, sub]}\n")
	if own != "" {
		d.write("apps/kustomization.yaml", own)
	}
	for _, folder := range some(d, 1, ".", "apps", "apps/deep", "linked") {
		d.write(folder+"/.sourceignore", strings.Join(some(d, 3, ignoreRules...), "\n"))
	}
	for _, target := range some(d, 1, "../linked", "../linked/j.yaml") {
		d.check(os.Symlink(target, filepath.Join(d.top, "apps", filepath.Base(target))))
	}
}

// pack makes and unpacks an artifact of the checkout, with the source controller's calls.
func (d drawn) pack(ignore string) (unpacked string) {
	domain := strings.Split(d.top, string(filepath.Separator))
	patterns, err := sourceignore.LoadIgnorePatterns(d.top, domain)
	d.check(err)
	patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), domain)...)
	store := storage.Storage{BasePath: d.TempDir()}
	artifact := meta.Artifact{Path: "artifact.tar.gz"}
	d.check(store.Archive(&artifact, d.top, storage.SourceIgnoreFilter(patterns, domain)))
	archive, err := os.Open(store.LocalPath(artifact))
	d.check(err)
	defer archive.Close()
	unpacked = d.TempDir()
	d.check(tar.Untar(archive, unpacked))
	return unpacked
}

// clientWith answers for the API server, of which Flux's libraries only get ConfigMaps here.
func (d drawn) clientWith(configMaps ...object) client.Client {
	builder := fake.NewClientBuilder()
	for _, fields := range configMaps {
		var configMap corev1.ConfigMap
		d.check(json.Unmarshal([]byte(d.encode(fields)), &configMap))
		builder.WithObjects(&configMap)
	}
	return builder.Build()
}

// reconcile makes the kustomize controller's calls.
func (d drawn) reconcile(root string, fields object, cluster client.Client) ([]byte, error) {
	var kustomization unstructured.Unstructured
	d.check(kustomization.UnmarshalJSON([]byte(d.encode(fields))))
	folder := filepath.Join(root, "apps")
	if _, err := os.Stat(folder); err != nil {
		return nil, err
	}
	if _, err := kustomize.NewGenerator(root, kustomization).WriteFile(folder); err != nil {
		return nil, err
	}
	built, err := kustomize.SecureBuild(root, folder, false)
	if err != nil {
		return nil, err
	}
	strategy, _, _ := unstructured.NestedString(kustomization.Object, "spec", "postBuild", "substituteStrategy")
	for _, resource := range built.Resources() {
		always := kustomize.SubstituteWithAlways(strategy == "Always")
		if _, err := kustomize.SubstituteVariables(d.Context(), cluster, kustomization, resource, always); err != nil {
			return nil, err
		}
	}
	return built.AsYaml()
}
