package sources

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vpagen/vpagen/internal/yaml"
)

// artifacts has what Flux's ArtifactGenerators copy from the checkout, by the name of each artifact.
type artifacts map[string][]artifactCopy

// An artifactCopy maps a folder of the checkout to its folder in the artifact.
type artifactCopy struct{ from, to string }

func (a artifacts) read(generator *yaml.Node) {
	inSource := func(text string) string {
		_, rest, _ := strings.Cut(text, "/")
		return path.Clean(rest)
	}
	for _, artifact := range yaml.Elements(generator, "spec", "artifacts") {
		name := yaml.Text(artifact, "name")
		for _, n := range yaml.Elements(artifact, "copy") {
			from, to := inSource(yaml.Text(n, "from")), inSource(yaml.Text(n, "to"))
			if folder, pattern := doublestar.SplitPattern(from); strings.Contains(pattern, "*") {
				a[name] = append(a[name], artifactCopy{folder, to})
			} else {
				// The copy may be of the folder itself or of its content, so allow for both.
				a[name] = append(a[name], artifactCopy{from, to}, artifactCopy{from, path.Join(to, path.Base(from))})
			}
		}
	}
}

// origins returns the folders of the checkout that a folder of an artifact may be made of.
func (a artifacts) origins(name, folder string) (found []string) {
	below := func(outer, inner string) (rest string, isBelow bool) {
		return strings.CutPrefix(path.Join("/", inner)+"/", strings.TrimSuffix(path.Join("/", outer), "/")+"/")
	}
	for _, c := range a[name] {
		if rest, isBelow := below(c.to, folder); isBelow {
			found = append(found, path.Join(c.from, rest))
		} else if _, isAbove := below(folder, c.to); isAbove {
			found = append(found, c.from)
		}
	}
	return found
}
