package source

import (
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// MarkSecret keeps a value out of what is printed about the run.
func (r *Run) MarkSecret(value string) {
	if !IsUnknown(value) {
		r.secrets.Add(value)
	}
}

// MarkSecretsIn does that for each Secret in a tree.
func (r *Run) MarkSecretsIn(root *yaml.Node) { r.secrets.AddObjects(root) }

// Redact takes the values of Secrets out of findings, and shows each Unknown as such.
func (in *Input) Redact(findings finding.List) finding.List {
	hide, show := in.Secrets.Hider(), strings.NewReplacer(Unknown, "<unknown>").Replace
	for i := range findings {
		f := &findings[i]
		f.Message = show(hide(f.Message))
		f.Fix = hide(f.Fix)
		f.Object.Name = show(f.Object.Name)
		f.Object.Namespace = show(f.Object.Namespace)
	}
	return findings
}
