package yamledit

import (
	"slices"

	"github.com/vpagen/vpagen/internal/yaml"
)

// parsesAsEdited reports whether text is the document with its edits, and nothing else.
func (d *document) parsesAsEdited(text []byte) bool {
	got, err := parse(text)
	return err == nil && d.same(d.root, got)
}

func (d *document) same(want, got *yaml.Node) bool {
	if inner := d.embedded[want]; inner != nil {
		return got.Kind == yaml.ScalarNode && inner.parsesAsEdited([]byte(got.Value))
	}
	if e := d.editOf[want]; e != nil && yaml.IsMap(want) {
		want = &yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(want.Content, e.value.Content)}
	} else if e != nil {
		want = e.value
	}
	if want.Kind != got.Kind || want.Value != got.Value || len(want.Content) != len(got.Content) {
		return false
	}
	// Helm lets a file repeat a key.
	others := map[string][]*yaml.Node{}
	for key, value := range yaml.Pairs(got) {
		others[key.Value] = append(others[key.Value], value)
	}
	for key, value := range yaml.Pairs(want) {
		if len(others[key.Value]) == 0 || !d.same(value, others[key.Value][0]) {
			return false
		}
		others[key.Value] = others[key.Value][1:]
	}
	return yaml.IsMap(want) || want.ShortTag() == got.ShortTag() && slices.EqualFunc(want.Content, got.Content, d.same)
}
