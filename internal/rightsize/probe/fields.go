package probe

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Field is a scalar of a rendered object.
type Field struct {
	Kind, Name string
	// Path has dots between its steps. An element of a list goes by its name, if it has one.
	Path string
}

// FieldOf returns the field at a path in an object.
func FieldOf(object finding.Ref, path ...string) Field {
	return Field{object.Kind, object.Name, strings.Join(path, ".")}
}

// PathIn turns a path with indexes into that of a Field.
func PathIn(n *yaml.Node, path Path) string {
	steps := slices.Clone(path)
	for i, step := range path {
		if index, err := strconv.Atoi(step); err == nil && index < len(yaml.Elements(n)) {
			steps[i] = stepsOf(yaml.Elements(n))[index]
		}
		n = Path{step}.In(n)
	}
	return strings.Join(steps, ".")
}

// stepsOf returns what each element of a list goes by.
func stepsOf(elements []*yaml.Node) (steps []string) {
	named := map[string]bool{"": true}
	for i, element := range elements {
		name := yaml.Text(element, "name")
		if named[name] {
			name = strconv.Itoa(i)
		}
		named[name], steps = true, append(steps, name)
	}
	return steps
}

func (f Field) String() string { return f.Path + " of " + f.Kind + " " + f.Name }

// IsSize reports whether it is a request or a limit of cpu or memory.
func (f Field) IsSize() bool { return sizePath.MatchString(f.Path) }

var sizePath = regexp.MustCompile(`[rR]esources\.(requests|limits)\.(cpu|memory)$`)

// Fields has the text of each field of some objects.
type Fields map[Field]string

// FieldsOf flattens objects. One that a chart made goes by the name that it had there.
func FieldsOf(items []*manifest.Item) Fields {
	fields := Fields{}
	for _, item := range items {
		ref := item.Ref
		if item.IsFromChart() {
			ref = item.Origin.Rendered
		}
		if item.GroupKind() != kube.DefinitionKind {
			fields.add(FieldOf(ref), item.TreeOnce())
		}
	}
	return fields
}

func (f Fields) add(at Field, n *yaml.Node) {
	below := func(step string) Field { return Field{at.Kind, at.Name, strings.TrimPrefix(at.Path+"."+step, ".")} }
	for key, value := range yaml.Pairs(n) {
		f.add(below(key.Value), value)
	}
	elements := yaml.Elements(n)
	for i, step := range stepsOf(elements) {
		f.add(below(step), elements[i])
	}
	if !yaml.IsNull(n) && n.Kind == yaml.ScalarNode {
		f[at] = n.Value
	}
}
