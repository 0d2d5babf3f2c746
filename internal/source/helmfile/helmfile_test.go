package helmfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

func TestNoHookOfABuildIsLeft(t *testing.T) {
	for events, want := range map[string]string{
		`["prepare", presync],`:                 `["never-prepare", presync],`,
		"\r\n# a\r\n- 'cleanup'\r\n":            "\r\n# a\r\n- 'never-cleanup'\r\n",
		"&all [prepare]\n":                      "&all [never-prepare]\n",
		"*all\n":                                " [never]\n",
		"{{ toJson .Values.events }}\n":         " [never]\n",
		"\n{{ if .A }}\n- prepare\n{{ end }}\n": "\n{{ if .A }}\n- never-prepare\n{{ end }}\n",
	} {
		const hook = "hooks:\n- events: %s  command: prepare"
		if got := string(withoutHooks(fmt.Appendf(nil, hook, events))); got != fmt.Sprintf(hook, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEnvironmentsAreReadFromTheText(t *testing.T) {
	for text, want := range map[string][]string{
		"environments:\n  a:\n    values: []\n\n# b\n  \"c\": {}\n---\nreleases:\n  d: e\n":   {"a", "c"},
		"\uFEFFenvironments:\r\n    a: {}\r\n\r\n{{ if true }}\r\n    b: {}\r\n{{ end }}\r\n": {"a", "b"},
		"environments: {a: {values: [{b: c}]}, d: {}}\n":                                      {"a", "d"},
		"bases:\n- base.yaml\n- helmfile.yaml\n":                                              {"based"},
		"environments:\n  {{ .Environment.Name }}:\n    values: []\n":                         nil,
		"releases: []\n": nil,
	} {
		file := filepath.Join(t.TempDir(), "helmfile.yaml")
		testtools.WriteFile(t, file, text)
		testtools.WriteFile(t, filepath.Join(filepath.Dir(file), "base.yaml"), "environments:\n  based:")
		if got := OutlineOf(&source.Disk{}, file).Environments; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestChartOf(t *testing.T) {
	states, err := parseStates("#  Source: /top/helmfile.yaml\n" +
		"repositories: [{name: http, url: 'https://example.com'}, {name: oci, url: example.com/charts, oci: true}]")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]helm.Chart{
		"../web":                       {Path: "/web"},
		"web":                          {Path: "/top/web"},
		"http/web":                     {Repository: "https://example.com", Name: "web", Version: "1"},
		"oci/team/web":                 {Repository: "oci://example.com/charts", Name: "team/web", Version: "1"},
		"added/web":                    {Repository: "@added", Name: "web", Version: "1"},
		"oci://example.com:5000/web:2": {Repository: "oci://example.com:5000", Name: "web", Version: "2"},
		"git::https://example.com/a":   {Name: "git::https://example.com/a"},
	} {
		release := yaml.Map()
		yaml.Set(release, "chart", yaml.String(name))
		yaml.Set(release, "version", yaml.String("1"))
		if got := states[0].chartOf(&source.Disk{}, release, states); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
