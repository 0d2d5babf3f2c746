package source

import (
	"encoding/base64"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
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

// SOPSPrefix starts a value that SOPS has encrypted.
const SOPSPrefix = "ENC["

// DataOf returns the entries of a ConfigMap or a Secret, with Unknown for one that is encrypted.
func DataOf(item *manifest.Item) map[string]string {
	entries := map[string]string{}
	for key, value := range yaml.Pairs(yaml.Get(item.Tree(), "data")) {
		entries[key.Value] = value.Value
		if item.GroupKind() == kube.SecretKind {
			decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(value.Value), ""))
			entries[key.Value] = string(decoded)
			if err != nil {
				entries[key.Value] = Unknown
			}
		}
	}
	for key, value := range yaml.Pairs(yaml.Get(item.Tree(), "stringData")) {
		entries[key.Value] = value.Value
	}
	for key, value := range entries {
		if strings.HasPrefix(value, SOPSPrefix) {
			entries[key] = Unknown
		}
	}
	return entries
}
