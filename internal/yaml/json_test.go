package yaml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/testing/seeded"
)

func TestJSONEqualsTheLibraryRoute(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		scalar := func() string {
			if seeded.OneIn(t, 2) {
				return rapid.StringMatching(`[-+]?[0-9.][0-9_.eExob]{0,4}`).Draw(t, "number")
			}
			return seeded.OneOf(t, "yes", "Off", "oFF", "'on'", "!!str no", "True", "~", "", "0777", "0x1F", "12:30",
				"2024-01-02", "2024-01-02T03:04:05Z", "9007199254740993", "18446744073709551615",
				"!!binary aGk=", "!!float 1", "|\n  no", `"<\u2028>"`)
		}
		const layout = "z: %s\nbase: &base {a: 1, b: 2}\nmerged: {<<: *base, b: 3}\nlist:\n- %s\nrest: %s\n"
		text := fmt.Appendf(nil, layout, scalar(), scalar(), drawJSON(t, 2))
		want, wantErr := kubectlyaml.YAMLToJSON(text)
		root, err := Parse(text, start)
		if err != nil || wantErr != nil {
			t.Skip("not YAML")
		}
		got, err := JSON(root, Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		expectSameJSON(t, got, want)
		if !bytes.HasPrefix(got, []byte(`{"base":{"a":1,"b":2},"list":[`)) {
			t.Fatalf("not sorted and compact: %s", got)
		}
	})
}

func TestDialects(t *testing.T) {
	root, err := Parse([]byte("{mode: Off, big: 9007199254740993}"), start)
	if err != nil {
		t.Fatal(err)
	}
	for dialect, want := range map[Dialect]string{
		Modern:  `{"big":9007199254740993,"mode":"Off"}`,
		Kubectl: `{"big":9007199254740993,"mode":false}`,
	} {
		if got, err := JSON(root, dialect); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e3, true, null, {}], "b": "\"\\\u00e9\ud83d\ude00"}`,
		" [ ]\r\n", `"\ud800"`, "\"\xff\"", "12", `{"<<": {"a": 1}}`,
		`{"a": 1, "a": 2}`, `{"a":}`, `["]", ",", ":"]`, "1E+2",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		root, err := ParseJSON(text, start)
		var value any
		if json.Unmarshal(text, &value) != nil {
			if err == nil && !json.Valid(text) {
				t.Fatal("invalid JSON is accepted")
			}
			return
		}
		if err != nil {
			message := err.Error()
			if !strings.Contains(message, "is repeated") && !strings.Contains(message, "deeper than the limit") {
				t.Fatal(err)
			}
			return
		}
		got, err := JSON(root, Kubectl)
		if err != nil {
			t.Fatal(err)
		}
		expectSameJSON(t, got, text)
		// JSON input comes out as YAML, which must say the same.
		written, err := Encode(root)
		if err == nil {
			got, err = kubectlyaml.YAMLToJSON(written)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		expectSameJSON(t, got, text)
	})
}
