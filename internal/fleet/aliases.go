package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/source"
)

// aliasEntries returns the environments that another one hides, unless a build starts by their names already.
// Each link may stand for one, and so may the folder beside it that it leads to, and an overlay that its neighbour
// builds on.
func (c *Checkout) aliasEntries() (entries []*entry) {
	names := c.scan.extendedOverlays()
	for _, link := range c.scan.links {
		if target := source.Canonical(link); !c.scan.isInKustomization(filepath.Dir(link)) && isBelow(c.Top, target) {
			names = append(names, link)
			if filepath.Dir(target) == filepath.Dir(link) {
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

// extendedOverlays returns those that build on a base outside of them, and that a folder beside them includes.
// One that is itself named base is none.
func (s *scan) extendedOverlays() (folders []string) {
	includers := map[string][]string{}
	for folder, outline := range s.kustomizations {
		for _, included := range outline.Includes {
			includers[included] = append(includers[included], folder)
		}
	}
	for folder, outline := range s.kustomizations {
		isBase := func(path string) bool {
			base, found := s.kustomizations[path]
			return found && !base.IsComponent && !isBelow(folder, path)
		}
		isBeside := func(other string) bool { return filepath.Dir(other) == filepath.Dir(folder) }
		if slices.ContainsFunc(includers[folder], isBeside) && !outline.IsComponent &&
			filepath.Base(folder) != "base" && slices.ContainsFunc(outline.Includes, isBase) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// startsBy returns a function that reports whether an entry, or a deployer in it, names a folder by that very name.
func (c *Checkout) startsBy(folder string) func(*entry) bool {
	name, _ := filepath.Rel(c.Top, folder) // both are absolute
	mention := regexp.MustCompile(`[\s"'](\.?/)?` + regexp.QuoteMeta(filepath.ToSlash(name)) + `[\s"'/,}]`)
	return func(e *entry) bool {
		for _, path := range e.cluster.Paths {
			path = filepath.Join(source.Canonical("."), relativeIfAbsolute(path))
			if path == folder || isBelow(folder, path) ||
				isBelow(path, folder) && !isLink(folder) && !c.scan.listed[folder] {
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
