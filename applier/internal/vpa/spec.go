package vpa

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// SpecWithMode returns a spec with its update mode set.
func SpecWithMode(spec json.RawMessage, mode string) json.RawMessage {
	changed, err := jsonpatch.MergePatch(spec, fmt.Appendf(nil, `{"updatePolicy":{"updateMode":%q}}`, mode))
	if err != nil {
		return spec // a malformed spec is for the API server to refuse
	}
	return changed
}

// A FieldChange is a difference between two specs. From or To is empty where that side lacks the field.
type FieldChange struct{ Path, From, To string }

func (c FieldChange) String() string {
	name := strings.NewReplacer("updatePolicy.", "", "resourcePolicy.containerPolicies", "").Replace(c.Path)
	switch {
	case c.To == "":
		return name + " removed"
	case c.From == "":
		return name + " " + c.To + " added"
	}
	return name + " " + c.From + " → " + c.To
}

// CompareSpecs lists the differences between two specs, by path.
func CompareSpecs(from, to json.RawMessage) (changes []FieldChange) {
	if bytes.Equal(from, to) {
		return nil
	}
	before, after := flatten(from), flatten(to)
	paths := maps.Clone(before)
	maps.Copy(paths, after)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if before[path] != after[path] {
			changes = append(changes, FieldChange{path, before[path], after[path]})
		}
	}
	return changes
}

// leaves holds a spec's values by path. Nulls are left out, as the API server drops them.
type leaves map[string]string

func flatten(spec json.RawMessage) leaves {
	values := leaves{}
	if root, err := yaml.ParseJSON(spec, finding.Position{}); err == nil {
		values.add("", root)
	}
	return values
}

func (l leaves) add(path string, n *yaml.Node) {
	switch {
	case yaml.IsNull(n):
	case n.Kind == yaml.ScalarNode:
		l[path] = cmp.Or(n.Value, `""`)
	case n.Kind == yaml.MappingNode:
		known := len(l)
		for key, value := range yaml.Pairs(n) {
			l.add(strings.TrimPrefix(path+"."+key.Value, "."), value)
		}
		if len(l) == known {
			l[path] = "{}"
		}
	case len(n.Content) == 0 || n.Content[0].Kind == yaml.ScalarNode:
		var words []string
		for _, element := range n.Content {
			words = append(words, element.Value)
		}
		l[path] = "[" + strings.Join(words, ", ") + "]"
	default:
		seen := map[string]bool{"": true}
		for i, element := range n.Content {
			label := yaml.Text(element, "containerName")
			if seen[label] {
				label = "#" + strconv.Itoa(i)
			}
			seen[label] = true
			l.add(path+"["+label+"]", element)
		}
	}
}
