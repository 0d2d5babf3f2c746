package yaml

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimitsAreExact(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	aliases := func(levels int) string {
		text := []byte("a0: &a0 x\n")
		for i := range levels {
			text = fmt.Appendf(text, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
		}
		return string(text)
	}
	for _, c := range []struct{ name, input, want string }{
		{"at the depth", nested(maxDepth, ""), ""},
		{"past the depth", nested(maxDepth+1, ""), "nesting is deeper than the limit of 500"},
		{"past the library's depth", nested(20000, ""), "nesting is deeper than the limit of 500"},
		{
			"past the depth by an alias",
			"a: &a " + nested(300, "") + "\nb: " + nested(300, "*a"),
			"in:2: error: nesting is deeper",
		},
		{"a thousand copies", aliases(3), ""},
		{"ten thousand copies", aliases(4), "in:5: error: aliases expand this document past the limit"},
	} {
		_, err := Parse([]byte(c.input), start)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestMergeKeysYieldToOwnKeysAndEarlierSources(t *testing.T) {
	root, err := Parse([]byte("{a: own, <<: [{a: first, b: first}, {b: second, c: second}]}"), start)
	if got, _ := JSON(root, Modern); err != nil || string(got) != `{"a":"own","b":"first","c":"second"}` {
		t.Errorf("got %s, %v", got, err)
	}
}
