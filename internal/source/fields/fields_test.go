package fields

import (
	"fmt"
	"testing"

	"github.com/vpagen/vpagen/internal/yaml"
)

func TestGaps(t *testing.T) {
	of := Of{Followed: "path", Inert: "interval", Unsupported: "reuse", Refused: "plugin", Parts: Parts{
		"from": {Followed: "name"},
	}}
	for spec, want := range map[string]string{
		"{path: {any: thing}, interval: 1m, plugin: {name: a}}": "[]",
		"{reuse: false, novel: null}":                           "[]",
		"{reuse: {inner: []}}":                                  "[]",
		"{reuse: true}":                                         "[{[reuse] true}]",
		"{novel: false}":                                        "[{[novel] false}]",
		"{from: {name: a, key: b}}":                             "[{[from key] false}]",
		"{from: [{name: a}, {a: 1, b: 2}]}":                     "[{[from 1 a] false} {[from 1 b] false}]",
	} {
		root, err := yaml.ParseOne("", []byte(spec))
		if got := fmt.Sprint(of.Gaps(root)); got != want || err != nil {
			t.Errorf("%s: got %s and %v, want %s", spec, got, err, want)
		}
	}
}
