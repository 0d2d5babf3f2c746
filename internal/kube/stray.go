package kube

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Stray is a key that looks like one of our annotations, and stands elsewhere.
type Stray struct {
	// Path leads to its map, with dots between the keys.
	Path, Key, Value string
	Line             int
}

func findStrays(found []Stray, n *yaml.Node, path []string) []Stray {
	if slices.Equal(path, []string{"metadata", "annotations"}) || slices.Equal(path, []string{"status"}) {
		return found
	}
	for key, value := range yaml.Pairs(n) {
		switch {
		case value.Kind != yaml.ScalarNode:
			found = findStrays(found, value, append(path, key.Value))
		case strings.HasPrefix(key.Value, keys.Prefix) || strings.HasSuffix(key.Value, "/profile"):
			found = append(found, Stray{strings.Join(path, "."), key.Value, yaml.Text(value), key.Line})
		}
	}
	for _, element := range yaml.Elements(n) {
		found = findStrays(found, element, path)
	}
	return found
}
