package repository

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const service = "{apiVersion: v1, kind: Service, metadata: {name: web}}\n"

// A sandbox runs vpagen in a new folder, with one helm and a cache of its own.
type sandbox struct {
	*testing.T
	folder, cache string
	env           []string
}

func newSandbox(t *testing.T, helm string, files map[string]string) sandbox {
	t.Helper()
	home := t.TempDir()
	if err := os.Symlink(testtools.Need(t, helm), filepath.Join(home, "helm")); err != nil {
		t.Fatal(err)
	}
	s := sandbox{T: t, folder: t.TempDir(), cache: filepath.Join(home, "cache")}
	s.env = []string{"HOME=" + home, "VPAGEN_CACHE_DIR=" + s.cache, "PATH=" + home + ":" + testtools.Path()}
	for name, text := range files {
		testtools.WriteFile(t, filepath.Join(s.folder, name), text)
	}
	return s
}

func (s sandbox) run(command string) testtools.Outcome {
	s.Helper()
	testtools.Vpagen(s)
	cmd := exec.Command("env", append(slices.Clone(s.env), strings.Fields(command)...)...)
	cmd.Dir, cmd.Env = s.folder, []string{}
	return testtools.Run(s, cmd)
}

func plugin(kind, fields string) string {
	return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: a}, " + fields + "}"
}

// kustomizeForms has each way to make kustomize fetch a URL: a kustomization, and what its plugin.yaml holds.
var kustomizeForms = [][2]string{
	{"resources: [URL/a]"},
	{"bases: [URL/team/base.git//app]"},
	{"components: [URL/team/base]"},
	{"openapi: {path: 'URL/a'}"},
	{"crds: [URL/a]"},
	{"configurations: [URL/a]"},
	{"replacements: [{path: 'URL/a'}]"},
	{"patches: [{path: 'URL/a'}]"},
	{"patchesStrategicMerge: [URL/a]"},
	{"configMapGenerator: [{name: a, files: [key=URL/a]}]"},
	{"secretGenerator: [{name: a, envs: [URL/a]}]"},
	{"generators: [URL/a]"},
	{"transformers: [URL/a]"},
	{"validators: [URL/a]"},
	{"helmCharts: [{name: web, repo: 'URL', version: 1.0.0}]"},
	{"transformers: [plugin.yaml]", plugin("PatchTransformer", "path: 'URL/a'")},
	{"transformers: [plugin.yaml]", plugin("PatchStrategicMergeTransformer", "paths: [URL/a]")},
	{"transformers: [plugin.yaml]", plugin("ReplacementTransformer", "replacements: [{path: 'URL/a'}]")},
	{"generators: [plugin.yaml]", plugin("ConfigMapGenerator", "files: [key=URL/a]")},
}

// schemaForms has each way to make helm fetch a URL.
var schemaForms = []string{
	`{"$ref": "URL/a"}`,
	`{"\u0024ref": "URL/a"}`,
	`{"$id": "URL/values.schema.json", "properties": {"a": {"$ref": "a"}}}`,
	`{"$schema": "URL/a"}`,
	`{"$dynamicRef": "URL/a"}`,
}

// Each form is first shown to connect without the guard, so that none passes for being malformed.
func TestNothingConnectsOfflineOrInThePlugin(t *testing.T) {
	t.Parallel()
	const chart = "{apiVersion: v2, name: %s, version: 1.0.0}"
	var forms []map[string]string
	for _, form := range kustomizeForms {
		forms = append(forms, map[string]string{"kustomization.yaml": form[0], "plugin.yaml": form[1]})
	}
	for _, schema := range schemaForms {
		forms = append(forms, map[string]string{"Chart.yaml": fmt.Sprintf(chart, "a"), "values.schema.json": schema})
	}
	inner := map[string]string{
		"Chart.yaml":                  fmt.Sprintf(chart, "a"),
		"charts/b/Chart.yaml":         fmt.Sprintf(chart, "b"),
		"charts/b/values.schema.json": schemaForms[0],
	}
	packed := maps.Clone(inner)
	packed["pack"] = ""
	for i, form := range append(forms, inner, packed) {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				http.Error(w, "", http.StatusNotFound)
			}))
			defer server.Close()
			files := map[string]string{"templates/a.yaml": service}
			for name, text := range form {
				files[name] = strings.ReplaceAll(text, "URL", server.URL)
			}
			s := newSandbox(t, "helm", files)
			if _, pack := form["pack"]; pack {
				s.run("tar -C charts -czf charts/b-1.0.0.tgz b")
				s.run("rm -r charts/b")
			}
			flags := ""
			if form["Chart.yaml"] != "" {
				flags = " --release web"
			}
			if got := s.run("vpagen render ." + flags); requests.Swap(0) == 0 {
				t.Fatalf("%v does not connect at all: %+v", form, got)
			}
			for _, command := range []string{"vpagen render . --offline" + flags, "vpagen argocd"} {
				got := s.run(command)
				if n := requests.Swap(0); n > 0 || (got.Status == 0) != (flags != "") {
					t.Errorf("%s on %v: %d requests, and %+v", command, form, n, got)
				}
			}
		})
	}
}

func TestASchemaReadsNoFileOutsideThePluginsRepository(t *testing.T) {
	t.Parallel()
	const refusesAll = `{"required": ["outside"]}`
	outside := filepath.Join(t.TempDir(), "outside.json")
	testtools.WriteFile(t, outside, refusesAll)
	for _, helm := range []string{"helm", "helm3"} {
		for schema, status := range map[string]int{
			`{"$ref": "` + outside + `"}`:           0,
			`{"$ref": "file://` + outside + `"}`:    0,
			`{"$schema": "file://` + outside + `"}`: 0,
			// A schema that stays within itself still counts.
			`{"$schema": "http://json-schema.org/draft-07/schema#", "$id": "https://example.com/a.json",
			  "$ref": "#/definitions/a", "definitions": {"a": ` + refusesAll + `}}`: 1,
		} {
			got := newSandbox(t, helm, map[string]string{
				"Chart.yaml":         "{apiVersion: v2, name: a, version: 1.0.0}",
				"templates/a.yaml":   service,
				"values.schema.json": schema,
			}).run("vpagen argocd")
			if got.Status != status {
				t.Errorf("%s with %s: %+v", helm, schema, got)
			}
		}
	}
}
