package helmfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/source"
)

// A tree stands for the checkout while helmfile runs. It has the drafts, and no hook that a build would set off.
// What is no YAML is linked.
type tree struct {
	top, original string
	// required has the variables that templates demand of the environment.
	required []string
	// takesSecrets is true if a template may take a value from outside of Git.
	takesSecrets bool
}

var (
	hookEvents   = regexp.MustCompile(`\bevents["']?:\s*(\[[^\]]*\]|(\s*(#.*|-\s*["']?\w+["']?))+)`)
	buildEvent   = regexp.MustCompile(`\b(prepare|cleanup)\b`)
	requiredEnv  = regexp.MustCompile("\\brequiredEnv +[\"`](\\w+)")
	outsideValue = regexp.MustCompile(
		`\bref\+\w+://|\{\{[^}]*\b(fetchSecretValue|expandSecretRefs|requiredEnv|envExec|(env|exec) +")`)
)

// withoutHooks renames the events that even helmfile build fires. Such a hook may well change a cluster.
func withoutHooks(text []byte) []byte {
	return hookEvents.ReplaceAllFunc(text, func(events []byte) []byte {
		return buildEvent.ReplaceAll(events, []byte("never-$1"))
	})
}

// treeOf makes the tree for a Canonical folder.
func treeOf(run *source.Run, original string) (*tree, error) {
	return source.Once(run, "helmfile tree "+original, func() (_ *tree, err error) {
		t := &tree{original: original}
		if t.top, err = run.TempDir(); err != nil {
			return nil, err
		}
		return t, run.Do(func() error {
			errs := []error{os.Symlink(filepath.Join(original, ".git"), filepath.Join(t.top, ".git"))}
			// helmfile will say so if it needs a folder that cannot be listed.
			_ = run.Walk(original, func(name string, entry fs.DirEntry) bool {
				if filepath.Join(original, name) == filepath.Dir(t.top) {
					return false // the run's temporary files may be in the checkout
				}
				errs = append(errs, t.add(run, name, entry))
				return !isForTools(entry)
			})
			return errors.Join(errs...)
		})
	})
}

func isForTools(entry fs.DirEntry) bool { return slices.Contains(source.ToolFolders, entry.Name()) }

func (t *tree) add(run *source.Run, name string, entry fs.DirEntry) error {
	from, to := filepath.Join(t.original, name), filepath.Join(t.top, name)
	switch {
	case entry.IsDir() && !isForTools(entry):
		return os.Mkdir(to, 0o700)
	case entry.Type() == fs.ModeSymlink:
		return os.Symlink(t.inside(source.Canonical(from)), to)
	case !source.IsManifestName(name) && filepath.Ext(name) != ".gotmpl":
		return os.Symlink(from, to)
	}
	text, err := run.ReadFile(from)
	if err != nil {
		return os.Symlink(from, to)
	}
	for _, match := range requiredEnv.FindAllSubmatch(text, -1) {
		t.required = append(t.required, string(match[1]))
	}
	t.takesSecrets = t.takesSecrets || outsideValue.Match(text)
	if bytes.Contains(text, []byte("command")) {
		text = withoutHooks(text)
	}
	return os.WriteFile(to, text, 0o600)
}

// inside returns what stands for a Canonical path, and outside what a text of helmfile's means.
func (t *tree) inside(path string) string {
	if name, err := filepath.Rel(t.original, path); err == nil && filepath.IsLocal(name) {
		return filepath.Join(t.top, name)
	}
	return path
}

func (t *tree) outside(text string) string { return strings.ReplaceAll(text, t.top, t.original) }
