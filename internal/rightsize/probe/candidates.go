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

// A candidateSet holds each candidate once.
type candidateSet struct {
	values *yaml.Node
	found  map[string]candidate
}

// addBlock adds a path as a block of resources, if the values have a map there, or nothing yet.
func (c candidateSet) addBlock(path Path) {
	block := candidate{path: path}
	for _, leaf := range block.leaves() {
		if !c.hasRoom(leaf.path) {
			return
		}
	}
	c.found[path.String()] = block
}

// hasRoom reports whether a scalar can be set at a path without replacing anything else.
func (c candidateSet) hasRoom(path Path) bool {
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

func (c candidateSet) sorted() (all []candidate) {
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

var valuesReference = regexp.MustCompile(`\.Values((?:\.\w+)*\.\w*[rR]esources)\b(?:\.(\w+))?`)

// likelyCandidates returns the keys that end in "resources" or hold requests or limits,
// and the paths that the templates mention.
func likelyCandidates(parts []helm.Part, values *yaml.Node) []candidate {
	c := candidateSet{values, map[string]candidate{}}
	walk(values, nil, func(n *yaml.Node, path Path) {
		hasSection := slices.ContainsFunc(kube.Sections, func(s kube.Section) bool {
			return yaml.Get(n, string(s)) != nil
		})
		if len(path) > 0 && (isResources(path[len(path)-1]) || hasSection) {
			c.addBlock(path)
		}
	})
	for _, part := range parts {
		for name, text := range part.Files {
			if !strings.HasPrefix(name, "templates/") {
				continue
			}
			for _, match := range valuesReference.FindAllSubmatch(text, -1) {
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

// guessedCandidates returns "resources" under each map that looks like a container or a patch of one,
// and the single quantities whose names suggest a request or a limit.
func guessedCandidates(values *yaml.Node, wanted []Field, likely []candidate) []candidate {
	c := candidateSet{values, map[string]candidate{}}
	containers := map[string]bool{}
	for _, field := range wanted {
		if _, rest, found := strings.Cut(field.Path, "containers."); found {
			containers[normalize(strings.Split(rest, ".")[0])] = true
		}
	}
	walk(values, nil, func(n *yaml.Node, path Path) {
		last, above := "", ""
		if len(path) > 0 {
			last = path[len(path)-1]
			above = normalize(path[max(0, len(path)-2)])
		}
		switch {
		case !yaml.IsMap(n):
			if unit := unitOf(n, path); unit != "" {
				c.found[path.String()] = candidate{path, unit}
			}
		case len(path) == 0, last == "merge", strings.HasSuffix(above, "containers"), containers[normalize(last)],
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

// unitOf returns the unit of a value whose name suggests a request or a limit, as memoryLimit does, or "".
func unitOf(n *yaml.Node, path Path) string {
	name := normalize(path[max(0, len(path)-2):].String())
	if n.Kind != yaml.ScalarNode || !sizeWord.MatchString(name) {
		return ""
	}
	if _, err := quantity.Parse(n.Value); err != nil && yaml.Text(n) != "" {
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

func normalize(name string) string { return separators.Replace(strings.ToLower(name)) }
