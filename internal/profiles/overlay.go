package profiles

import (
	"slices"

	"github.com/vpagen/vpagen/internal/yaml"
)

// overlay lays child over parent and changes neither. Maps merge by key and
// container policies by name. Anything else, null included, replaces.
func overlay(parent, child *yaml.Node) *yaml.Node {
	if !yaml.IsMap(parent) || !yaml.IsMap(child) || changesType(parent, child) {
		return child
	}
	merged := yaml.Map()
	merged.Content = slices.Clone(parent.Content)
	for key, value := range yaml.Pairs(child) {
		inherited := yaml.Get(parent, key.Value)
		if key.Value == "containerPolicies" && value.Kind == yaml.SequenceNode {
			value = overlayPolicies(yaml.Elements(inherited), value.Content)
		} else {
			value = overlay(inherited, value)
		}
		yaml.Delete(merged, key.Value)
		merged.Content = append(merged.Content, key, value)
	}
	return merged
}

// changesType is true when a startupBoost goes from a factor to a quantity, which exclude each other.
func changesType(parent, child *yaml.Node) bool {
	kind := yaml.Text(child, "type")
	return kind != "" && kind != yaml.Text(parent, "type")
}

func overlayPolicies(inherited, own []*yaml.Node) *yaml.Node {
	merged := slices.Clone(inherited)
	for _, policy := range own {
		name := yaml.Text(policy, "containerName")
		sameContainer := func(n *yaml.Node) bool { return yaml.Text(n, "containerName") == name }
		if i := slices.IndexFunc(merged, sameContainer); i >= 0 {
			merged[i] = overlay(merged[i], policy)
		} else {
			merged = append(merged, policy)
		}
	}
	return yaml.Sequence(merged...)
}
