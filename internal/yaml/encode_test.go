package yaml

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

var start = finding.Position{File: "in", Line: 1}

func drawText(t *rapid.T) string {
	switch {
	case seeded.OneIn(t, 40):
		return rapid.String().Draw(t, "text")
	case seeded.OneIn(t, 10):
		return strings.Repeat(seeded.OneOf(t, "a", "a ", "*"), rapid.IntRange(55, 135).Draw(t, "length"))
	case seeded.OneIn(t, 2):
		return rapid.StringMatching(`[a-zA-Z0-9._/-]{0,6}`).Draw(t, "word")
	}
	return seeded.OneOf(t, "web", "*", "Off", "n", "NULL", "~", "100m", "0Mi", "1e3", "0x1F", "1_0", "12:30",
		"2024-01-02", ".inf", "<<", "=", "a: b", " #", "<&>")
}

// drawJSON draws the text of a value, without repeated keys.
func drawJSON(t *rapid.T, depth int) string {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	shape := seeded.OneOf(t, "text", "map", "list", "literal")
	if shape == "literal" {
		return seeded.OneOf(t, "1", "42", "123456789", "0", "-7", "1234567890123", "0.5", "1e3", "true", "null")
	} else if shape == "text" || depth == 0 {
		return quote(drawText(t))
	}
	var parts []string
	for _, key := range rapid.SliceOfNDistinct(rapid.Custom(drawText), 0, 3, rapid.ID).Draw(t, "keys") {
		value := drawJSON(t, depth-1)
		if shape == "map" {
			parts = append(parts, quote(key)+": "+value)
		} else {
			parts = append(parts, value)
		}
	}
	if shape == "map" {
		return "{" + strings.Join(parts, ",\n") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func expectSameJSON(t rapid.TB, got, want []byte) {
	t.Helper()
	var gotValue, wantValue any
	err := errors.Join(json.Unmarshal(got, &gotValue), json.Unmarshal(want, &wantValue))
	if err != nil || !cmp.Equal(gotValue, wantValue) {
		t.Fatalf("want %s\ngot  %s", want, got)
	}
}

func TestEncodeEqualsTheLibrary(t *testing.T) {
	var fast int
	seeded.Check(t, func(t *rapid.T) {
		text := []byte(`{"root": ` + drawJSON(t, 4) + "}")
		root, err := ParseJSON(text, start)
		if err != nil {
			t.Fatal(err)
		}
		// Every subtree is tried, since one odd scalar sends a whole tree to the library.
		for queue := []*Node{root, Sequence(root)}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
			if len(queue[0].Content) > 0 && isSimple(queue[0]) {
				fast++
			}
			got, err := Encode(queue[0])
			if want, _ := encodeWithLibrary(queue[0]); err != nil || string(got) != string(want) {
				t.Fatalf("%v\nthe library:\n%s\nours:\n%s", err, want, got)
			}
		}
		written, _ := Encode(root)
		readByKubectl, err := kubectlyaml.YAMLToJSON(written)
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		expectSameJSON(t, readByKubectl, text)
	})
	if fast == 0 {
		t.Error("no tree took the fast path")
	}
}
