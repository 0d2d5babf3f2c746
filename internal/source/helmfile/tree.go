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
// What is no YAML is linked, and so is all that lies beside the checkout or above it.
type tree struct {
	// root stands for that of the file system.
	root string
	// required has the variables that templates demand of the environment.
	required []string
	// takesSecrets is true if a template may take a value from outside of Git.
	takesSecrets bool
}

var (
	// hookEvents matches up to the next key.
	hookEvents = regexp.MustCompile(`\bevents["']?:(?s:.*?)(?:\w["']?:(?:\s|$)|\z)`)
	buildEvent = regexp.MustCompile(`\b(prepare|cleanup)\b`)
	// hiddenEvent is an alias or an action. control is one that gives no text.
	hiddenEvent  = regexp.MustCompile(`\*[\w-]+|\{\{.*?\}\}`)
	control      = regexp.MustCompile(`^\{\{-?\s*(if|else|end|range|with|/\*)`)
	mayHaveHooks = regexp.MustCompile(`\bhooks["']?:|\A(?:\s|#.*|---)*- `)
	requiredEnv  = regexp.MustCompile("\\brequiredEnv +[\"`](\\w+)")
	outsideValue = regexp.MustCompile(`\bref\+\w+://|\b(git|s3|gcs)::|(?m)^[ -]+secrets:|` +
		`\{\{(?:[^}]*[^.\w}])?(fetchSecretValue|expandSecretRefs|requiredEnv|envExec|expandenv|env|exec|readFile)\b`)
)

// withoutHooks renames the events that even helmfile build fires, and any that it cannot see. Such a hook may well
// change a cluster.
func withoutHooks(text []byte) []byte {
	if !mayHaveHooks.Match(text) ||
		!bytes.Contains(text, []byte("command")) && !bytes.Contains(text, []byte("kubectlApply")) {
		return text
	}
	return hookEvents.ReplaceAllFunc(text, func(events []byte) []byte {
		events = hiddenEvent.ReplaceAllFunc(events, func(hidden []byte) []byte {
			if control.Match(hidden) {
				return hidden
			}
			return []byte(" [never]")
		})
		return buildEvent.ReplaceAll(events, []byte("never-$1"))
	})
}

// treeOf makes the tree for a Canonical folder.
func treeOf(run *source.Run, original string) (*tree, error) {
	return source.Once(run, "helmfile tree "+original, func() (_ *tree, err error) {
		t := &tree{}
		if t.root, err = run.TempDir(); err != nil {
			return nil, err
		}
		return t, run.Do(func() error {
			errs := []error{os.MkdirAll(t.inside(original), 0o700), t.link(filepath.Join(original, ".git"))}
			for _, folder := range source.FoldersAbove(original)[1:] {
				entries, _ := os.ReadDir(folder) // helmfile will say so if it needs what cannot be listed
				for _, entry := range entries {
					_ = t.link(filepath.Join(folder, entry.Name())) // the one that leads to the checkout is there
				}
			}
			_ = run.Walk(original, func(name string, entry fs.DirEntry) bool {
				if filepath.Join(original, name) == filepath.Dir(t.root) {
					return false // the run's temporary files may be in the checkout
				}
				errs = append(errs, t.add(run, filepath.Join(original, name), entry))
				return !isForTools(entry)
			})
			return errors.Join(errs...)
		})
	})
}

func (t *tree) link(path string) error { return os.Symlink(path, t.inside(path)) }

func isForTools(entry fs.DirEntry) bool { return slices.Contains(source.ToolFolders, entry.Name()) }

func (t *tree) add(run *source.Run, from string, entry fs.DirEntry) error {
	to := t.inside(from)
	switch {
	case entry.IsDir() && !isForTools(entry):
		return os.Mkdir(to, 0o700)
	case entry.Type() == fs.ModeSymlink:
		return os.Symlink(t.inside(source.Canonical(from)), to)
	case !source.IsManifestName(from) && filepath.Ext(from) != ".gotmpl" && !run.IsDrafted(from):
		return t.link(from)
	}
	text, err := run.ReadFile(from)
	if err != nil {
		return t.link(from)
	}
	for _, match := range requiredEnv.FindAllSubmatch(text, -1) {
		t.required = append(t.required, string(match[1]))
	}
	t.takesSecrets = t.takesSecrets || outsideValue.Match(text)
	return os.WriteFile(to, withoutHooks(text), 0o600)
}

// inside returns what stands for a Canonical path, and outside what a text of helmfile's means.
func (t *tree) inside(path string) string { return filepath.Join(t.root, path) }

func (t *tree) outside(text string) string { return strings.ReplaceAll(text, t.root, "") }
