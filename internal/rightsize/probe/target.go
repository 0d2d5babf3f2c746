package probe

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

var (
	targetWord      = regexp.MustCompile(`(?i)utili[sz]|percent|threshold|average|cpu|mem|(target|value)$`)
	targetReference = regexp.MustCompile(`\.Values((?:\.\w+)*\.\w*(?:[uU]tilization|[tT]arget(?:CPU|Memory))\w*)`)
)

// MayNameTarget reports whether a key could be that of a scaler's target. A marker under any other may break a build.
func MayNameTarget(key string) bool { return targetWord.MatchString(key) }

// Target returns the value that sets a scaler's target, which is now some percentage, or nil.
func Target(run *source.Run, release *source.Release, field Field, percent string) Path {
	parts := helm.Parts(release.Chart)
	c := candidateSet{effectiveValues(parts, release.Layers), map[string]candidate{}}
	walk(c.values, nil, func(n *yaml.Node, path Path) {
		if yaml.Text(n) == percent && MayNameTarget(path[len(path)-1]) {
			c.found[path.String()] = candidate{path: path}
		}
	})
	// A template may have the default. A value that it only tests would add a metric, and move the others.
	for _, mayBeUnset := range []bool{false, true} {
		if mayBeUnset {
			c.addUnset(parts, percent)
		}
		values, byMarker := yaml.Map(), map[string]Path{}
		for i, key := range slices.Sorted(maps.Keys(c.found)) {
			marker := strconv.Itoa(firstMarker + i)
			byMarker[marker] = c.found[key].path
			set(values, c.values, byMarker[marker], yaml.Number(marker))
		}
		if documents, err := release.Render(run, values, false); err == nil {
			if path := byMarker[FieldsOf(manifest.Items(documents))[field]]; path != nil {
				return path
			}
		}
	}
	return nil
}

// addUnset adds the values with no setting that a template names in one line with a percentage.
func (c candidateSet) addUnset(parts []helm.Part, percent string) {
	for _, part := range parts {
		for _, text := range part.Files {
			for line := range strings.Lines(string(text)) {
				if !strings.Contains(line, percent) {
					continue
				}
				for _, match := range targetReference.FindAllStringSubmatch(line, -1) {
					path := Path(part.Key).below(strings.Split(match[1][1:], ".")...)
					if yaml.IsNull(path.In(c.values)) && c.hasRoom(path) {
						c.found[path.String()] = candidate{path: path}
					}
				}
			}
		}
	}
}
