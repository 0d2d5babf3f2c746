package argocd

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"
)

// Argo CD has that library walk the disk, and we sort what the build can see.
func TestAGlobMatchesInTheOrderOfArgoCDsLibrary(t *testing.T) {
	tree := fstest.MapFS{}
	for name := range strings.FieldsSeq("z.yaml a.yaml a/z.yaml a/b/a.yaml a/b/c/a.yaml a-b/a.yaml b/a.yaml b/a.json") {
		tree["envs/"+name] = &fstest.MapFile{}
	}
	for _, glob := range []string{"envs/**/*.yaml", "envs/*.yaml", "envs/*/?.yaml", "**/a.*", "envs/a*/**/[az].yaml"} {
		want, err := doublestar.Glob(tree, glob)
		got := matching(glob, slices.Collect(maps.Keys(tree)))
		if err != nil || len(got) < 2 || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v and %v", glob, got, want, err)
		}
	}
}

func TestOptionsThatSayNothingSelectNoTool(t *testing.T) {
	for written, selects := range map[string]bool{
		`{"helm": {}}`: false,
		`{"helm": {"valueFiles": [], "values": "", "skipCrds": false}}`: false,
		`{"helm": {"skipCrds": true}}`:                                  true,
		`{"helm": {"version": "v3"}}`:                                   true,
		`{"helm": {"valuesObject": {}}}`:                                true,
		`{"kustomize": {"forceCommonLabels": true}}`:                    false,
		`{"kustomize": {"commonLabels": {"a": ""}}}`:                    true,
		`{"directory": {"jsonnet": {"libs": []}, "recurse": false}}`:    false,
		`{"directory": {"include": "*"}}`:                               true,
	} {
		if got := strings.TrimSpace(string(withoutEmptyTools([]byte(written)))) != "{}"; got != selects {
			t.Errorf("%s: got %t", written, got)
		}
	}
}

func TestTexts(t *testing.T) {
	slug := func(args ...any) string {
		text, _ := slugify(args...)
		return text
	}
	for _, c := range [][2]string{
		{escapeCommas(`a,b\,c`), `a\,b\,c`},
		{escapeCommas("{a,b}"), "{a,b}"},
		{withoutSuffix("v1.30.4-eks-a737599"), "1.30.4"},
		{withoutSuffix("1.30+"), "1.30"},
		{normalize("-Big_API."), "big-api"},
		{slug("feat/A.b"), "feat-a-b"},
		{slug(6, "one two three"), "one"},
		{slug(6, false, "one two three"), "one-tw"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
