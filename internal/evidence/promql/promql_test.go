package promql

import "testing"

func TestASelectorIsOnlyMatchers(t *testing.T) {
	const refused = "refused"
	for text, want := range map[string]string{
		``:                             `{}`,
		` { a = "b" , c=~'d|e', } `:    `{a="b",c=~"d|e"}`,
		`a!="x\"}",b!~"\\d"`:           `{a!="x\"}",b!~"\\d"}`,
		`a=b`:                          refused,
		`a="b"} or secret{c="d"`:       refused,
		`a="b" c="d"`:                  refused,
		`a=~"("`:                       refused,
		`__name__=~".+"`:               refused,
		"a=\"b\",# hides what follows": refused,
	} {
		got := refused
		if s, err := Parse(text); err == nil {
			got = s.String()
		}
		if got != want {
			t.Errorf("%s gives %s, not %s", text, got, want)
		}
	}
}
