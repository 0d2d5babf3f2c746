package lazy

import "testing"

func TestRegexpCompilesOnce(t *testing.T) {
	digits := Regexp(`\d+`)
	first, second := digits(), digits()
	if first != second {
		t.Error("the pattern was compiled twice")
	}
	if got := first.FindString("cpu: 250m"); got != "250" {
		t.Errorf("found %q, want 250", got)
	}
}

func TestMalformedPatternFailsBeforeUse(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a malformed pattern was accepted")
		}
	}()
	Regexp(`(`)
}
