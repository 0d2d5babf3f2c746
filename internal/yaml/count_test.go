package yaml

import (
	"slices"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/finding"
)

func TestCountValuesIsNearTheLibrarys(t *testing.T) {
	const noise = "[{a},{a}, b: c, - d]"
	for _, repeated := range []string{
		"- [{a},{a},[0,0],a: b]\n",
		"- a: b\n  c:\n  - - d\n",
		"-\n",
		"- ? a\n",
		`- {"a":{"b":[1,"c"]}}` + "\n",
		"- it's [a, b]\n- [a, b]\n",
		"- &x [a,a,a,a,a,a]\n",
		"- !!seq [a,a,a,a,a,a]\n",
		"- a: |\n    text\n  b: [a,a,a,a,a,a,a,a]\n",
		`- "\"` + noise + `"` + "\n",
		"- 'it''s\n  " + noise + "'\n",
		"- |\n  " + noise + "\n\n  " + noise + "\n",
		"- a # " + noise + "\n",
		"- a" + noise[:8] + "\n",
	} {
		text := []byte(strings.Repeat(repeated, 100))
		root, err := Parse(text, finding.Position{Line: 1})
		if err != nil {
			t.Fatal(err)
		}
		if got, nodes := countValues(text), len(slices.Collect(Walk(root))); got < nodes*9/10 || got > nodes*5/2 {
			t.Errorf("%q: counted %d for %d nodes", repeated, got, nodes)
		}
	}
}
