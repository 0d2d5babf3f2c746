package secret

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Diff returns a unified diff that shows neither the set's values, nor those of a Secret in the two texts.
// It has as much context as that allows, so patch takes it unless a changed line itself holds one.
func (s *Set) Diff(beforeName, afterName, before, after string) string {
	if before == after {
		return ""
	}
	hide := hider(slices.Concat(s.forms(), formsIn(before), formsIn(after)))
	shows := func(line udiff.Line) bool { return line.Kind == udiff.Equal && hide(line.Content) != line.Content }
	hunkShows := func(hunk *udiff.Hunk) bool { return slices.ContainsFunc(hunk.Lines, shows) }
	edits := udiff.Lines(before, after)
	for context := udiff.DefaultContextLines; ; context-- {
		diff, _ := udiff.ToUnifiedDiff(beforeName, afterName, before, edits, context) // the edits are of this text
		if context > 0 && slices.ContainsFunc(diff.Hunks, hunkShows) {
			continue
		}
		for _, hunk := range diff.Hunks {
			for i, line := range hunk.Lines {
				hunk.Lines[i].Content = hide(line.Content)
			}
		}
		return diff.String()
	}
}

// formsIn returns the values of the Secrets in a stream, and their lines, which cover the short and the escaped ones.
func formsIn(text string) []string {
	if !strings.Contains(text, "Secret") {
		return nil
	}
	var own Set
	lines := strings.Split(text, "\n")
	roots, _ := yaml.ParseWithinLimits("", []byte(text)) // what does not parse has no Secret to find
	for _, root := range roots {
		own.AddObjects(root)
		for key := range entries(root) {
			if key.Line <= len(lines) {
				own.addForms(strings.TrimSpace(lines[key.Line-1]))
			}
		}
	}
	return own.forms()
}
