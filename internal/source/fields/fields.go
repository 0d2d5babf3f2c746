// Package fields accounts for every field of a deployer or a source, so that none is passed over in silence.
package fields

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/yaml"
)

// A Ledger has the fields of each kind's spec.
type Ledger map[schema.GroupKind]Of

// Of sorts the fields of a map, or of the maps in a list. Each text has names, with spaces between them.
// A name stands for all that is below it.
type Of struct {
	Followed string
	// Inert fields change nothing that a VPA or a check depends on.
	Inert string
	// Unsupported fields are reported when they are set. Refused ones are too, but by their builder.
	Unsupported, Refused string
	// Parts has the fields that are sorted further.
	Parts Parts
	// Former repeats the names that only older versions of the API have.
	Former string
}

// Parts are fields that have fields, by name.
type Parts map[string]Of

// Has reports whether a name is among some.
func Has(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// A Gap is a field that is set, and that the build does not follow.
type Gap struct {
	// Path has keys, and the indexes of lists.
	Path []string
	// IsKnown is false for a field that the ledger lacks.
	IsKnown bool
}

// Gaps returns those of a tree.
func (o Of) Gaps(n *yaml.Node, path ...string) (gaps []Gap) {
	for i, element := range yaml.Elements(n) {
		gaps = append(gaps, o.Gaps(element, append(slices.Clip(path), strconv.Itoa(i))...)...)
	}
	for key, value := range yaml.Pairs(n) {
		name, inner := key.Value, append(slices.Clip(path), key.Value)
		switch part, isPart := o.Parts[name]; {
		case isPart:
			gaps = append(gaps, part.Gaps(value, inner...)...)
		case Has(o.Followed, name), Has(o.Inert, name), Has(o.Refused, name), yaml.IsNull(value):
		case !Has(o.Unsupported, name):
			gaps = append(gaps, Gap{Path: inner})
		case IsSet(value):
			gaps = append(gaps, Gap{Path: inner, IsKnown: true})
		}
	}
	return gaps
}

// IsSet is false for a value that Go's types would take for their zero.
func IsSet(n *yaml.Node) bool {
	for _, value := range yaml.Pairs(n) {
		if IsSet(value) {
			return true
		}
	}
	isScalar := !yaml.IsNull(n) && n.Kind == yaml.ScalarNode
	return len(yaml.Elements(n)) > 0 || isScalar && n.Value != "" && n.Value != "false"
}
