package terminal

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestADiffHoldsNoControlCharacters(t *testing.T) {
	const name = "a\x1b[2J\n.yaml"
	folder := t.TempDir()
	testtools.WriteFile(t, filepath.Join(folder, name), "old\n")
	diff := Painter{}.Diff(name, name, "old\n", "new\n", nil)
	if !strings.HasPrefix(diff, `--- "a\033[2J\012.yaml"`+"\n") {
		t.Errorf("the header is %q", diff)
	}
	apply := exec.Command("git", "apply", "-p0")
	apply.Dir, apply.Stdin = folder, strings.NewReader(diff)
	testtools.MustRun(t, apply)
	if got := testtools.ReadFile(t, filepath.Join(folder, name)); got != "new\n" {
		t.Errorf("after the patch it has %q", got)
	}
	diff = Painter{Terminal: true}.Diff("a", "a", "", "\u202e\tb\n", nil)
	if !strings.Contains(diff, `+\u202e`+"\tb\n") {
		t.Errorf("on a terminal: %q", diff)
	}
}
