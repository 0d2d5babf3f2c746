package child

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestNoChildGetsGitsLocalVariables(t *testing.T) {
	listed, err := exec.Command("git", "rev-parse", "--local-env-vars").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(listed)) {
		t.Setenv(name, "local")
	}
	env, err := Command{Path: "env"}.Output(t.Context())
	var got []string
	for line := range strings.Lines(string(env)) {
		if name, isLocal := strings.CutSuffix(line, "=local\n"); isLocal {
			got = append(got, name)
		}
	}
	slices.Sort(got)
	if err != nil || !slices.Equal(got, []string{"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"}) {
		t.Errorf("it got %v: %v", got, err)
	}
}
