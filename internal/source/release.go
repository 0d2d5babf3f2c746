package source

import (
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Release is a chart as one build rendered it. It lets a caller trace a value back to where it is written.
type Release struct {
	// Layers are in order of precedence, the lowest first.
	Layers []Layer
	// Chart has the chart's files, and those of its dependencies.
	Chart Files
	// Folder is that of a chart among the user's files.
	Folder string
	// Documents are as Helm made them, before any patch. An object of the build names its own in Origin.Rendered.
	Documents []*manifest.Document
	// Render renders it again with more values, which outrank every layer.
	Render func(run *Run, more *yaml.Node, validate bool) ([]*manifest.Document, error)
}

// Layer is one source of a release's values. It is written in a File, in a field of a Holder, or in an Entry of
// helmCharts.
type Layer struct {
	// Data is the values, as YAML or JSON.
	Data []byte

	File   string
	Holder *kube.Object
	Entry  finding.Position
	// Path leads to the values from the Holder, or from the top of the Entry's file. They need not be there yet.
	Path []string

	// Rank is higher for a layer that is more specific to this release than the others at its place.
	Rank int
	// Fixed names a layer that is never edited, as in "a parameter".
	Fixed string
	// IsMissing is true for a File among the user's that would be read, if it were there.
	IsMissing bool
	// Hidden is true if only the cluster knows what it holds.
	Hidden bool
}
