package source

import (
	"encoding/base64"
	"path/filepath"
	"testing"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

func TestKustomizeDecodesManifestsButNotData(t *testing.T) {
	const utf16Data = "\xff\xfea\x00"
	var service []byte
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
	input, err := Loader{Reader: manifest.Reader{Keep: func(*kube.Object) bool { return true }}}.Load([]string{folder})
	items := manifest.Items(input.Documents)
	if err != nil || len(items) != 2 || items[1].String() != "Service web" {
		t.Fatalf("%d items: %v", len(items), err)
	}
	if got, want := yaml.Text(items[0].Node, "data", "data"), base64.StdEncoding.EncodeToString([]byte(utf16Data)); got != want {
		t.Errorf("the Secret holds %s, want %s", got, want)
	}
}
