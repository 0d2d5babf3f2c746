package flux

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/source"
)

func TestReleaseName(t *testing.T) {
	long := strings.Repeat("a", 54)
	for _, c := range []struct{ releaseName, target, object, want string }{
		{"", "", "web", "web"},
		{"", "shop", "web", "shop-web"},
		{"named", "shop", "web", "named"},
		{"", "", long[1:], long[1:]},
		{"", "", long, long[:40] + "-a3f01b693925"},
	} {
		spec := releaseSpec{ReleaseName: c.releaseName, commonSpec: commonSpec{TargetNamespace: c.target}}
		if got := spec.releaseName(c.object); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAGitRefFollowsFluxsPrecedence(t *testing.T) {
	for ref, want := range map[string]source.Revision{
		`{}`:                                   {},
		`{"branch": "main"}`:                   {Ref: "refs/heads/main"},
		`{"branch": "main", "tag": 1.2}`:       {Ref: "refs/tags/1.2"},
		`{"tag": "v1", "semver": "1.x"}`:       {Ref: "1.x", Syntax: source.ThreeParts},
		`{"semver": "1.x", "name": "refs/a"}`:  {Ref: "refs/a"},
		`{"name": "refs/a", "commit": "abc1"}`: {Ref: "abc1"},
	} {
		var spec sourceSpec
		if err := json.Unmarshal([]byte(ref), &spec.Ref); err != nil || spec.revision() != want {
			t.Errorf("%s: got %#v and %v", ref, spec.revision(), err)
		}
	}
}

func TestAnExpressionOnAnUnknownIsUnknownAsAWhole(t *testing.T) {
	known := map[string]string{"SET": "a", "SECRET": source.Unknown}
	for _, c := range []struct {
		v          variables
		text, want string
	}{
		{variables{}, "${SET} ${UNSET} ${SECRET:0:3}", "${SET} ${UNSET} ?"},
		{variables{hasHidden: true}, "${UNSET:=${SET}} $${UNSET}", "? $${UNSET}"},
		{variables{mayHaveHidden: true}, "${UNSET} ${UNSET:=b}", "? ${UNSET:=b}"},
		{variables{hasHidden: true}, "${UNSET", "${UNSET"},
	} {
		c.v.values = known
		if got := strings.ReplaceAll(c.v.withUnknowns(c.text), source.Unknown, "?"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestACopyLandsAsWithCp(t *testing.T) {
	for _, c := range []struct{ pattern, to, want string }{
		{"apps/**", "out/", "out/web/a.yaml"},
		{"apps/*/a.yaml", "out/", "out/apps/web/a.yaml"},
		{"apps/web", "out/", "out/web/a.yaml"},
		{"apps/web/a.yaml", "out/", "out/a.yaml"},
		{"apps/web/a.yaml", "b.yaml", "b.yaml"},
	} {
		if got := (copySpec{pattern: c.pattern, to: c.to}).destination("apps/web/a.yaml"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestInputsCombine(t *testing.T) {
	for _, c := range []struct {
		strategy       inputStrategy
		template, want string
	}{
		{inputStrategy{}, "<< inputs.n >>@<< inputs.provider.name >>", "[1@my-set 2@my-set 3@other]"},
		{inputStrategy{Name: "Permute"}, "<< inputs.my_set.n >><< inputs.other.n >>", "[13 23]"},
		{inputStrategy{Name: "Permute"}, "<< inputs.id >>", "[866059709 866649534]"},
		{inputStrategy{Name: "Permute", IncludeEmptyProviders: true}, "any", "[]"},
	} {
		inputs, err := c.strategy.combine([]provider{
			{finding.Ref{Name: "my-set"}, []input{{"n": 1}, {"n": 2}}},
			{finding.Ref{Name: "none"}, nil},
			{finding.Ref{Name: "other"}, []input{{"n": 3}}},
		})
		var got []string
		for _, values := range inputs {
			text, _ := execute(c.template, values)
			got = append(got, string(text))
		}
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%+v: got %v and %v", c, got, err)
		}
	}
}
