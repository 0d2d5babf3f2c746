package yamledit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

// expectBothLineEnds runs an edit on a text, and on the same with Windows' line ends.
func expectBothLineEnds(t *testing.T, edit func([]byte) ([]byte, error), before, want string) {
	t.Helper()
	for _, end := range []string{"\n", "\r\n"} {
		got, err := edit([]byte(strings.ReplaceAll(before, "\n", end)))
		if want := strings.ReplaceAll(want, "\n", end); err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}

func TestAppend(t *testing.T) {
	appendZ := func(text []byte) ([]byte, error) {
		return yamledit.Append(text, 1, yaml.Sequence(yaml.String("z")), "list")
	}
	for before, want := range map[string]string{
		"a: 1\n":                                 "a: 1\nlist:\n- z\n",
		"a: 1\n# end":                            "a: 1\nlist:\n- z\n# end",
		"list:\nb: 2\n":                          "list:\n- z\nb: 2\n",
		"list: [] # none\n":                      "list: # none\n- z\n",
		"list: ~\n":                              "list:\n- z\n",
		"list:\n  - x: 1\n\n    y: 2\n# b\nb: 2": "list:\n  - x: 1\n\n    y: 2\n  - z\n# b\nb: 2",
		"list: [x, {a: ']'} ]\n":                 "list: [x, {a: ']'}, \"z\" ]\n",
		"{\"a\": [1, 2]\n}\n":                    "{\"a\": [1, 2], \"list\":[\"z\"]\n}\n",
		"{list: [], a: 1}\n":                     "{list: [\"z\"], a: 1}\n",
	} {
		expectBothLineEnds(t, appendZ, before, want)
	}
}

func TestRemoveElement(t *testing.T) {
	for _, c := range []struct {
		before string
		index  int
		want   string
	}{
		{"list:\n# first\n- x # gone\n- y\n", 0, "list:\n# first\n- y\n"},
		{"list: # all\n  -\n    a: |\n      - b\n\nc: 1\n", 0, "list: [] # all\n\nc: 1\n"},
		{"list:\n- x\n- y", 1, "list:\n- x"},
		{"list: [x, y, z]\n", 1, "list: [x, z]\n"},
		{"list: [x, {a: [1, 2]}]\n", 1, "list: [x]\n"},
		{"{list: [ x ], a: 1}\n", 0, "{list: [], a: 1}\n"},
	} {
		remove := func(text []byte) ([]byte, error) { return yamledit.RemoveElements(text, 1, "list", c.index) }
		expectBothLineEnds(t, remove, c.before, c.want)
	}
}

func TestRemoveObject(t *testing.T) {
	const object = "kind: A\nmetadata: {name: a}\n"
	for _, c := range []struct {
		before string
		line   int
		want   string
	}{
		{"# Licence.\n\n# About a.\n" + object + "---\nb: 1\n", 4, "# Licence.\n---\nb: 1\n"},
		{"b: 1\n---\n" + object + "---\nc: 1\n", 3, "b: 1\n---\nc: 1\n"},
		{"items:\n- {b: 1}\n- kind: A\n  metadata: {name: a}\nkind: List\n", 3, "items:\n- {b: 1}\nkind: List\n"},
	} {
		remove := func(text []byte) ([]byte, error) {
			removal := yamledit.NewRemoval(text)
			if err := removal.Add(c.line, finding.Ref{Kind: "A", Name: "a"}); err != nil {
				return nil, err
			}
			return removal.Text()
		}
		expectBothLineEnds(t, remove, c.before, c.want)
	}
}

func TestWhatWouldChangeMoreIsRefused(t *testing.T) {
	for _, text := range []string{
		"list:\n- &x a\nother: *x\n",
		"list: &l [a]\nother: *l\n",
		"list: [a]\nsops: {mac: m}\n",
	} {
		if got, err := yamledit.RemoveElements([]byte(text), 1, "list", 0); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAnyElementsAreRemovedTogether(t *testing.T) {
	const names = "abcde"
	for chosen := range 1 << len(names) {
		var indexes []int
		var kept []string
		for i, name := range strings.Split(names, "") {
			if chosen&(1<<i) != 0 {
				indexes = append(indexes, i)
			} else {
				kept = append(kept, name)
			}
		}
		for _, text := range []string{"list: [a, b, c, d, e]\n", "list:\n- a\n- b\n- c\n- d\n- e\n"} {
			got, err := yamledit.RemoveElements([]byte(text), 1, "list", indexes...)
			if left := strings.FieldsFunc(string(got), func(r rune) bool { return r < 'a' }); err != nil ||
				!slices.Equal(left[1:], kept) {
				t.Errorf("without %v it is %q: %v", indexes, got, err)
			}
		}
	}
}
