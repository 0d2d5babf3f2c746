package yamledit_test

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/yaml/yamledit"
)

func setAt(path ...string) func([]byte) ([]byte, error) {
	return func(data []byte) ([]byte, error) {
		file, err := yamledit.Open("file", data)
		if err != nil {
			return nil, err
		}
		slot, err := file.FindIn(1, path...)
		if err != nil {
			return nil, err
		}
		slot.Set("5m")
		return file.Edited()
	}
}

func TestYAMLInABlockScalarIsEditedInPlace(t *testing.T) {
	for before, want := range map[string]string{
		"text: |\n  a: {cpu: 1} # kept\n\nnext: 1\n": "text: |\n  a: {cpu: 5m} # kept\n\nnext: 1\n",
		"text: |-\n    b: 1\nnext: 1\n":              "text: |-\n    b: 1\n    a:\n      cpu: 5m\nnext: 1\n",
		"text: |\n  # top\n  ---\n  a:\n    b: 1\n":  "text: |\n  # top\n  ---\n  a:\n    b: 1\n    cpu: 5m\n",
	} {
		expectBothLineEnds(t, setAt("text", "a", "cpu"), before, want)
	}
	_, err := setAt("text", "a")([]byte(`text: "a: 1"`))
	if err == nil || !strings.Contains(err.Error(), "not a block that starts with |") {
		t.Errorf("a quoted text gives %v", err)
	}
}

func TestAFileWithNoContentGetsItsFirstKeys(t *testing.T) {
	for before, want := range map[string]string{
		"":         "a:\n  cpu: 5m\n",
		"# ours\n": "# ours\na:\n  cpu: 5m\n",
		"# ours":   "# ours\na:\n  cpu: 5m",
		"---\n":    "---\na:\n  cpu: 5m\n",
		"{}\n":     "{a: {cpu: 5m}}\n",
	} {
		if got, err := setAt("a", "cpu")([]byte(before)); err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}
