package rightsize

import (
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/atomicfile"
	"github.com/vpagen/vpagen/internal/change"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// readOnly names a file that is never edited, or returns "".
func (s *Sources) readOnly(files *change.Files, file string) string {
	isIn := func(folder string) bool { return source.Contains(folder, file) }
	text, _ := files.Text(file) // editing it says why it cannot be read
	switch {
	case !s.checkout.Contains(files.Canonical(file)) && !slices.ContainsFunc(s.paths, isIn) &&
		!slices.Contains(s.checkout.NamedValues(), file), !(&source.Disk{}).Has(file) && !s.mayCreate[file],
		slices.ContainsFunc(s.mirrors, isIn), s.isInSubmodule(files.Canonical(file)):
		return "another repository's " + file
	case source.Matches(s.Config, s.Config.Rightsize.ReadOnly, file), atomicfile.IsReadOnly(file):
		return "the read-only file " + file
	case fleet.IsDump(text):
		return "the dump " + file
	case manifest.IsGenerated(text):
		return "the generated file " + file
	}
	return ""
}

// isInSubmodule is true below a folder of the checkout that is a checkout itself.
func (s *Sources) isInSubmodule(file string) bool {
	return slices.ContainsFunc(source.FoldersAbove(file), func(folder string) bool {
		return folder != s.checkout.Top && s.checkout.Contains(folder) &&
			(&source.Disk{}).Has(filepath.Join(folder, ".git"))
	})
}
