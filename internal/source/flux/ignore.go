package flux

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/vpagen/vpagen/internal/source"
)

// packing says which files of a tree Flux packs into an artifact.
type packing struct {
	run     *source.Run
	top     string
	matcher gitignore.Matcher
	// sparse, if any, are the only folders that are checked out.
	sparse []string
	known  sync.Map
}

// filterOf returns what leaves out the rest. Flux's default rules hold only where there are no others.
func filterOf(run *source.Run, top string, spec sourceSpec) (*source.Filter, error) {
	key := fmt.Sprintf("artifact %q %q %q", top, spec.Ignore, spec.SparseCheckout)
	return source.Once(run, key, func() (*source.Filter, error) {
		p := &packing{run: run.Within(top), top: top}
		for _, folder := range spec.SparseCheckout {
			p.sparse = append(p.sparse, path.Clean("/" + folder)[1:])
		}
		patterns, err := p.readRules()
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(spec.Ignore), nil)...)
		p.matcher = sourceignore.NewDefaultMatcher(nil, nil)
		if len(patterns) > 0 {
			p.matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
		}
		return &source.Filter{Key: key, LeavesOut: p.leavesOut}, err
	})
}

// readRules reads each .sourceignore, those of outer folders first.
func (p *packing) readRules() (patterns []gitignore.Pattern, err error) {
	files, _ := source.Once(p.run, "ignore files "+p.top, func() (files []string, _ error) {
		// A folder that cannot be listed is reported if a build needs it.
		_ = p.run.Walk(p.top, func(name string, entry fs.DirEntry) bool {
			if entry.Name() == sourceignore.IgnoreFile && !entry.IsDir() {
				files = append(files, name)
			}
			return true
		})
		slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		return files, nil
	})
	for _, name := range files {
		rules, err := p.run.ReadFile(filepath.Join(p.top, name))
		if err != nil {
			return nil, err
		}
		if p.isCheckedOut(name) {
			parts := strings.Split(name, "/")
			patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(rules), parts[:len(parts)-1])...)
		}
	}
	return patterns, nil
}

func (p *packing) isCheckedOut(name string) bool {
	return len(p.sparse) == 0 || slices.ContainsFunc(p.sparse, func(folder string) bool {
		return folder == "" || strings.HasPrefix(name+"/", folder+"/")
	})
}

// leavesOut keeps an ignored folder for the sake of a file in it that a later rule takes back. Flux packs no link.
func (p *packing) leavesOut(file string) bool {
	if known, found := p.known.Load(file); found {
		return known == true
	}
	name, err := filepath.Rel(p.top, file)
	if err != nil || name == "." || !filepath.IsLocal(name) {
		return false
	}
	isDir, isLink := p.run.IsDir(file), source.Canonical(file) != filepath.Clean(file)
	out := isLink || !p.isCheckedOut(name) || p.matcher.Match(strings.Split(name, "/"), isDir)
	if out && isDir && !isLink {
		entries, _ := p.run.ReadDir(file) // what cannot be listed has nothing to keep
		isKept := func(e fs.DirEntry) bool { return !p.leavesOut(filepath.Join(file, e.Name())) }
		out = !slices.ContainsFunc(entries, isKept)
	}
	p.known.Store(file, out)
	return out
}
