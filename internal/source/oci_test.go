package source

import "testing"

func TestARangeChoosesByItsHostsSyntax(t *testing.T) {
	for _, c := range []struct {
		artifact Artifact
		want     string
	}{
		{Artifact{Range: "1.x", Syntax: Loose}, "1.5"},
		{Artifact{Range: "1.x", Syntax: ThreeParts}, "v1.4.0"},
		{Artifact{Range: "1.x", Syntax: Strict}, "1.2.0"},
		{Artifact{Range: "1.x", Syntax: Strict, HelmTags: true}, "1.3.0_b7"},
		{Artifact{Range: ">=0.0.0-0", Syntax: ThreeParts}, "2.0.0-rc.1"},
		{Artifact{Range: ">=0.0.0-0", Syntax: ThreeParts, Filter: `^1\.`}, "1.2.0"},
		{Artifact{Range: "3.x"}, ""},
		{Artifact{Range: "1.x", Filter: "("}, ""},
	} {
		got, err := c.artifact.choose([]string{"latest", "1.2.0", "1.3.0_b7", "v1.4.0", "1.5", "2.0.0-rc.1"})
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q and %v, want %q", c.artifact, got, err, c.want)
		}
	}
}
