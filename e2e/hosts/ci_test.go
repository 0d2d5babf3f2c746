package hosts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Env   map[string]string
		Steps []struct {
			Name, Run, Uses string
			With            struct{ Ref string }
		}
	}
}

// workflow FILE JOB runs those steps of a GitHub Actions job that call vpagen, vpactl or git, as a runner's bash does.
// If $GITHUB_SHA is set, it does the checkout too. $MATRIX_TEAM picks the job of a matrix.
// The other steps only install programs and credentials.
func runJob(ts script, args []string) error {
	workflow := decode[workflow](ts, args[0])
	for name, value := range workflow.Env {
		ts.Setenv(name, value)
	}
	for name, value := range workflow.Jobs[args[1]].Env {
		ts.Setenv(name, strings.ReplaceAll(value, "${{ matrix.team }}", ts.Getenv("MATRIX_TEAM")))
	}
	var steps []string
	for _, step := range workflow.Jobs[args[1]].Steps {
		// With no ref, a job gets the commit that started its run.
		if commit := ts.Getenv("GITHUB_SHA"); commit != "" && strings.HasPrefix(step.Uses, "actions/checkout@") {
			steps = append(steps, "git checkout --quiet "+cmp.Or(step.With.Ref, commit))
		}
		if regexp.MustCompile(`(?m)^\s*(vpagen|vpactl|git) `).MatchString(step.Run) {
			steps = append(steps, step.Run)
		}
	}
	if len(steps) == 0 {
		ts.Fatalf("job %s has no step to run", args[1])
	}
	return ts.Exec("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", strings.Join(steps, "\n"))
}

type hook struct {
	ID, Entry     string
	Args          []string
	PassFilenames *bool `json:"pass_filenames"`
}

type preCommitConfig struct {
	Repos []struct{ Hooks []hook }
}

// pre-commit CONFIG runs the hooks that a config picks from .pre-commit-hooks.yaml, up to the first that fails.
func runHooks(ts script, args []string) error {
	defined := decode[[]hook](ts, ts.Getenv("ROOT")+"/.pre-commit-hooks.yaml")
	for _, chosen := range decode[preCommitConfig](ts, args[0]).Repos[0].Hooks {
		i := slices.IndexFunc(defined, func(h hook) bool { return h.ID == chosen.ID })
		if i < 0 || defined[i].PassFilenames == nil || *defined[i].PassFilenames {
			ts.Fatalf("hook %s must be defined, and be passed no file names: checks need the whole tree", chosen.ID)
		}
		words := append(strings.Fields(defined[i].Entry), chosen.Args...)
		if err := ts.Exec(words[0], words[1:]...); err != nil {
			return err
		}
	}
	return nil
}
