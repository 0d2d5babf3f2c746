package helm

import (
	"bytes"

	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// isDefinition reports whether a document is a CRD of a chart's crds folder, which no post-renderer sees.
func isDefinition(d *manifest.Document) bool {
	if len(d.Items) != 1 || d.Items[0].Definition == nil {
		return false
	}
	return !bytes.Contains(sourceComment.Find(d.Items[0].Text()), []byte("/templates/"))
}

// withoutSchemas drops the megabytes of a CRD that nothing reads.
func withoutSchemas(definition *manifest.Item) []byte {
	for _, version := range yaml.Elements(definition.Tree(), "spec", "versions") {
		yaml.Delete(version, "schema")
	}
	text, _ := yaml.Encode(definition.Tree()) // it was parsed
	return text
}
