package kustomize

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/testing/seeded"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

func TestKustomizeDecodesManifestsButNotData(t *testing.T) {
	const utf16Data = "\xff\xfea\x00"
	service := []byte("\xff\xfe")
	for _, letter := range []byte("apiVersion: v1\r\nkind: Service\r\nmetadata: {name: web}\r\n") {
		service = append(service, letter, 0)
	}
	folder := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "\uFEFFresources: [service.yaml]\nsecretGenerator: [{name: data, files: [data]}]\n",
		"service.yaml":       string(service),
		"data":               utf16Data,
	} {
		testtools.WriteFile(t, filepath.Join(folder, name), text)
	}
	loader := source.Loader{
		Builders: []source.Builder{Builder{}},
		Reader:   manifest.Reader{Keep: func(*kube.Object) bool { return true }},
	}
	input, err := loader.Load(t.Context(), []string{folder})
	items := manifest.Items(input.Documents)
	if err != nil || len(items) != 2 || items[1].String() != "Service web" {
		t.Fatalf("%d items: %v", len(items), err)
	}
	want := base64.StdEncoding.EncodeToString([]byte(utf16Data))
	if got := yaml.Text(items[0].Node, "data", "data"); got != want {
		t.Errorf("the Secret holds %s, want %s", got, want)
	}
}

func load(t rapid.TB, folder string) *source.Input {
	input, err := source.Loader{Builders: []source.Builder{Builder{}}}.Load(context.Background(), []string{folder})
	if err != nil {
		t.Fatal(err)
	}
	return input
}

// The marks must change nothing, whatever the layout of a file and whatever else it is used for.
func TestMarksLeaveKustomizesBytes(t *testing.T) {
	folder := t.TempDir()
	values := []string{
		"no", "'on'", "0755", "1e3", "0.50", "~", "", "null", "{}", "[]", "{a}", "[a: b]", "2020-01-01",
		`"a\tb\u2028"`, "!!str 1", "!!binary YQ==",
		">\n      a\n\n        b\n      c\n", "|+\n      a\n\n", "|2-\n        a\n      ---",
		"a\n\n      b", "'a\n      b'", "a # comment", "*labels",
		"{a: , b: 2020-01-01T00:00:00Z, c: http://a}", "{<<: *labels, b: c}", "{annotations: {}}",
		"{<<: [*labels, {a: other}]}",
	}
	annotations := []string{
		"", "  annotations:\n", "  annotations: null\n", "  annotations: {}\n", "  annotations: *labels\n",
		"  annotations: {n: 1}\n", "  annotations: # none\n", "  annotations: &own\n    <<: *labels\n    n: m\n",
	}
	generators := []string{
		"", "configMapGenerator: [{name: z, files: [a.yaml, kustomization.yaml]}]", "generators: [generator.yaml]",
	}
	const thing = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n  labels: &labels {a: b}\n" +
		"%sspec:\n  map:\n    %s: %s\n    z: %s\n"
	testtools.WriteFile(t, filepath.Join(folder, "generator.yaml"),
		"{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: z}, "+
			"files: [kustomization.yaml, a.yaml, patch.yaml]}")
	seeded.Check(t, func(r *rapid.T) {
		object := func() string {
			return fmt.Sprintf(thing, seeded.OneOf(r, annotations...),
				seeded.OneOf(r, "x", "y"), seeded.OneOf(r, values...), seeded.OneOf(r, values...))
		}
		testtools.WriteFile(t, filepath.Join(folder, "a.yaml"), object())
		testtools.WriteFile(t, filepath.Join(folder, "patch.yaml"), object())
		patches := seeded.OneOf(r, "", "patches: [{path: patch.yaml}]\n")
		testtools.WriteFile(t, filepath.Join(folder, "kustomization.yaml"),
			"resources: [a.yaml]\n"+patches+seeded.OneOf(r, generators...))
		options := krusty.MakeDefaultOptions()
		options.Reorder = krusty.ReorderOptionUnspecified
		plain, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), folder)
		if err != nil {
			r.Skip(err)
		}
		want, err := plain.AsYaml()
		if err != nil {
			r.Skip(err)
		}
		var got yaml.Stream
		for _, item := range load(r, folder).Items() {
			got.Add(item.Text())
		}
		if !bytes.Equal(got.Bytes(), want) {
			r.Fatalf("got:\n%s\nwant:\n%s", got.Bytes(), want)
		}
	})
}

func TestAnOriginHasItsChainAndEachStepItsFiles(t *testing.T) {
	const web = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"base/kustomization.yaml": "resources: [web.yaml]",
		"base/web.yaml":           web,
		"blue/kustomization.yaml": "{namePrefix: blue-, resources: [../base], patches: [{path: size.yaml}]}",
		"blue/size.yaml":          web + "spec: {replicas: 2}",
		"prod/kustomization.yaml": "resources: [../blue, ../base]",
	} {
		testtools.WriteFile(t, name, text)
	}
	got := map[string][]string{}
	for _, o := range manifest.Objects(load(t, "prod").Documents) {
		for step := range o.Chain() {
			got[o.Name] = append(got[o.Name], strings.Join(step.Files, " "))
		}
	}
	want := map[string][]string{
		"blue-web": {
			"base/kustomization.yaml base/web.yaml",
			"blue/kustomization.yaml blue/size.yaml",
			"prod/kustomization.yaml",
		},
		"web": {"base/kustomization.yaml base/web.yaml", "prod/kustomization.yaml"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
