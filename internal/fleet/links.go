package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/source"
)

// linkEntries returns an entry for each name of a linked folder by which no build starts yet. Each link may stand for
// an environment, and so may the folder beside it that it leads to.
func (c *Checkout) linkEntries() (entries []*entry) {
	var names []string
	for _, link := range c.scan.links {
		if target := source.Canonical(link); !c.scan.isInKustomization(filepath.Dir(link)) && isBelow(c.Top, target) {
			if names = append(names, link); filepath.Dir(target) == filepath.Dir(link) {
				names = append(names, target)
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !slices.ContainsFunc(c.entries, c.startsBy(name)) {
			e := c.scan.newEntry(name, nil, 0)
			e.isAlias, entries = true, append(entries, e)
		}
	}
	return entries
}

// startsBy returns a function that reports whether an entry, or a deployer in it, names a folder by that very name.
func (c *Checkout) startsBy(folder string) func(*entry) bool {
	name, _ := filepath.Rel(c.Top, folder) // both are absolute
	mention := regexp.MustCompile(`[\s"'](\.?/)?` + regexp.QuoteMeta(filepath.ToSlash(name)) + `[\s"'/,}]`)
	return func(e *entry) bool {
		for _, path := range e.cluster.Paths {
			path = filepath.Join(source.Canonical("."), relativeIfAbsolute(path))
			if path == folder || isBelow(folder, path) || isBelow(path, folder) && !isLink(folder) {
				return true
			}
		}
		for _, item := range e.input.Items() {
			if item.Deploys != nil && mention.Match(item.Text()) {
				return true
			}
		}
		return false
	}
}

func relativeIfAbsolute(path string) string {
	if filepath.IsAbs(path) {
		return relative(filepath.Join(source.Canonical(filepath.Dir(path)), filepath.Base(path)))
	}
	return path
}

func isLink(path string) bool {
	_, err := os.Readlink(filepath.Clean(path))
	return err == nil
}
