package probe

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A candidate is a path that may hold a container's resources. With a unit, it may hold a single quantity.
type candidate struct {
	path Path
	unit string
}

var units = map[string]string{"cpu": "m", "memory": "Mi"}

func (c candidate) leaves() (leaves []candidate) {
	if c.unit != "" {
		return []candidate{c}
	}
	for _, section := range kube.Sections {
		for _, name := range kube.Resources {
			leaves = append(leaves, candidate{c.path.below(string(section), string(name)), units[string(name)]})
		}
	}
	return leaves
}

// A collection has each candidate once.
type collection struct {
	values *yaml.Node
	found  map[string]candidate
}

// addBlock takes a path at which the values have a map, or nothing yet.
func (c collection) addBlock(path Path) {
	if !slices.ContainsFunc(candidate{path: path}.leaves(), func(leaf candidate) bool { return !c.hasRoom(leaf.path) }) {
		c.found[path.String()] = candidate{path: path}
	}
}

// hasRoom reports whether a scalar can be set at a path without replacing anything else.
func (c collection) hasRoom(path Path) bool {
	n := c.values
	for _, step := range path {
		next := Path{step}.In(n)
		if next == nil {
			return yaml.IsNull(n) || yaml.IsMap(n)
		}
		n = next
	}
	return n.Kind == yaml.ScalarNode
}

func (c collection) sorted() (all []candidate) {
	for _, key := range slices.Sorted(maps.Keys(c.found)) {
		all = append(all, c.found[key])
	}
	return all
}

// walk visits each node of the values, and its path.
func walk(n *yaml.Node, path Path, visit func(n *yaml.Node, path Path)) {
	visit(n, path)
	for key, value := range yaml.Pairs(n) {
		walk(value, path.below(key.Value), visit)
	}
	for i, element := range yaml.Elements(n) {
		walk(element, path.below(strconv.Itoa(i)), visit)
	}
}

func isResources(key string) bool { return strings.HasSuffix(strings.ToLower(key), "resources") }

func isSection(key string) bool { return slices.Contains(kube.Sections, kube.Section(key)) }

var mention = regexp.MustCompile(`\.Values((?:\.\w+)*\.\w*[rR]esources)\b(?:\.(\w+))?`)

// likelyCandidates returns the keys that end in "resources" or hold requests or limits, and the paths that the templates mention.
func likelyCandidates(parts []helm.Part, values *yaml.Node) []candidate {
	c := collection{values, map[string]candidate{}}
	walk(values, nil, func(n *yaml.Node, path Path) {
		hasSection := slices.ContainsFunc(kube.Sections, func(s kube.Section) bool { return yaml.Get(n, string(s)) != nil })
		if len(path) > 0 && (isResources(path[len(path)-1]) || hasSection) {
			c.addBlock(path)
		}
	})
	for _, part := range parts {
		for name, text := range part.Files {
			if !strings.HasPrefix(name, "templates/") {
				continue
			}
			for _, match := range mention.FindAllSubmatch(text, -1) {
				path := Path(part.Key).below(strings.Split(string(match[1][1:]), ".")...)
				if next := string(match[2]); next != "" && !isSection(next) {
					path = path.below(next)
				}
				c.addBlock(path)
			}
		}
	}
	return c.sorted()
}

// guessedCandidates adds "resources" to each map that looks like a container or a patch of one, and takes single quantities too.
func guessedCandidates(values *yaml.Node, wanted []Field, likely []candidate) []candidate {
	c, containers := collection{values, map[string]candidate{}}, map[string]bool{}
	for _, field := range wanted {
		if _, rest, found := strings.Cut(field.Path, "containers."); found {
			containers[bare(strings.Split(rest, ".")[0])] = true
		}
	}
	walk(values, nil, func(n *yaml.Node, path Path) {
		last, above := "", ""
		if len(path) > 0 {
			last, above = path[len(path)-1], bare(path[max(0, len(path)-2)])
		}
		switch {
		case !yaml.IsMap(n):
			if unit := unitOf(n, path); unit != "" {
				c.found[path.String()] = candidate{path, unit}
			}
		case len(path) == 0, last == "merge", strings.HasSuffix(above, "containers"), containers[bare(last)],
			yaml.Get(n, "image") != nil, yaml.Get(n, "replicas") != nil, yaml.Get(n, "replicaCount") != nil:
			c.addBlock(path.below("resources"))
		}
	})
	for _, known := range likely {
		for _, leaf := range append(known.leaves(), known) {
			delete(c.found, leaf.path.String())
		}
	}
	return c.sorted()
}

var sizeWord = regexp.MustCompile(`request|limit|resources`)

// unitOf returns that of a value which may be a request or a limit by its name, as memoryLimit may, or "".
func unitOf(n *yaml.Node, path Path) string {
	name := bare(path[max(0, len(path)-2):].String())
	if _, err := quantity.Parse(n.Value); n.Kind != yaml.ScalarNode || !sizeWord.MatchString(name) || err != nil && yaml.Text(n) != "" {
		return ""
	}
	switch {
	case strings.Contains(name, "cpu"):
		return units["cpu"]
	case strings.Contains(name, "mem"):
		return units["memory"]
	}
	return ""
}

var separators = strings.NewReplacer("-", "", "_", "")

func bare(name string) string { return separators.Replace(strings.ToLower(name)) }
