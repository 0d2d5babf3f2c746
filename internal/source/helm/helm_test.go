package helm

import (
	"errors"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/yaml"
)

func TestEachHostReadsAVersionInARegistry(t *testing.T) {
	for _, c := range []struct {
		version string
		host    Host
		want    string
	}{
		{"1.2.3", ByFlux, "tag 1.2.3"},
		{"main", ByHelm, "tag main"},
		{"1.2", ByHelm, "tag 1.2"},
		{"1.2", ByArgoCD, "tag 1.2"},
		{"1.2", ByFlux, "range 1.2"},
		{"~1.2", ByArgoCD, "range ~1.2"},
		{"", ByHelm, "range *"},
		{"sha256:ab", ByArgoCD, "digest sha256:ab"},
	} {
		a := Chart{Repository: "oci://example.com", Name: "web", Version: c.version, Host: c.host}.InRegistry()
		got := map[string]string{a.Tag: "tag ", a.Range: "range ", a.Digest: "digest "}[a.Version()] + a.Version()
		if got != c.want {
			t.Errorf("%q for host %d: got %s, want %s", c.version, c.host, got, c.want)
		}
	}
}

func TestSelectVersion(t *testing.T) {
	versions := []string{"1.2", "v1.2.5", "1.3", "2.0.0-rc.1"}
	for _, c := range []struct {
		chart Chart
		want  int
	}{
		{Chart{Version: "1.2"}, 0},
		{Chart{Version: "1.2.5"}, 1},
		{Chart{}, 2},
		{Chart{Host: ByFlux}, 1},
		{Chart{Prerelease: true}, 3},
		{Chart{Version: "main"}, -1},
	} {
		if got := selectVersion(versions, c.chart); got != c.want {
			t.Errorf("%+v: got %d, want %d", c.chart, got, c.want)
		}
	}
}

func TestSetPathAndTyped(t *testing.T) {
	for setting, want := range map[string]string{
		"a.b=5":       `{"a":{"b":5,"kept":1}}`,
		"a.kept=null": `{"a":{"kept":null}}`,
		`a\.b=05`:     `{"a":{"kept":1},"a.b":"05"}`,
		"a[1].c=TRUE": `{"a":[null,{"c":true}]}`,
		"a={1,two}":   `{"a":[1,"two"]}`,
	} {
		values, _ := ParseValues([]byte("a: {kept: 1}"))
		path, text, _ := strings.Cut(setting, "=")
		SetPath(values, path, Typed(text))
		if got, err := yaml.JSON(values, yaml.Modern); strings.TrimSpace(string(got)) != want {
			t.Errorf("%s: got %s and %v, want %s", setting, got, err, want)
		}
	}
}

func TestBrokenValuesGiveTheirLineAndQuoteNothing(t *testing.T) {
	for text, line := range map[string]int{
		"a: 1\nb: hunter2: c":    2,
		"a: 1\n\tb: hunter2":     2,
		"a: *hunter2":            0,
		"a: !!int hunter2":       0,
		"? [hunter2]\n: value\n": 0,
	} {
		_, err := ParseValues([]byte(text))
		broken, isSyntax := errors.AsType[syntaxError](err)
		if !isSyntax || broken.line != line || broken.cause == "" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want line %d", text, err, line)
		}
	}
}

func TestHelmignoreErrsTowardReading(t *testing.T) {
	for _, c := range []struct {
		rules, name string
		isDir, want bool
	}{
		{"*.md", "notes/README.md", false, true},
		{"/docs", "templates/docs", true, false},
		{"docs/", "docs", false, false},
		{"docs/", "docs", true, true},
		{"*.md\n!README.md", "other.md", false, false},
	} {
		if got := isIgnored(c.rules, c.name, c.isDir); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
