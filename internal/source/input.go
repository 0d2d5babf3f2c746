package source

import (
	"io"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Input is what the paths held.
type Input struct {
	// Documents are those that a render passes on. What comes of an expansion is not among them.
	Documents []*manifest.Document
	// Builds has what each builder made: those of the paths in their order, then those of the expansion.
	Builds []Output
	// Findings do not make the input unusable. The config's levels for checks are not yet applied to them.
	Findings finding.List
	// Choices has the folders of several clusters, if the paths held more than one.
	Choices []string
	// Secrets has the values that the builds took from Secrets.
	Secrets *secret.Set

	expanded []*manifest.Item
	// shadowed has the objects of Documents that count only as an expansion deploys them.
	shadowed map[*kube.Object]bool
	configs  configs
	// files has the role of each file that a path named or a folder held, by Canonical path.
	files     map[string]role
	hasFolder bool
	stdin     io.Reader
}

// Items returns all that is deployed: the items of Documents, then those of the expansion.
func (in *Input) Items() []*manifest.Item {
	isShadowed := func(item *manifest.Item) bool { return in.shadowed[item.Object] }
	return append(slices.DeleteFunc(manifest.Items(in.Documents), isShadowed), in.expanded...)
}

// Objects returns the object of each of the Items.
func (in *Input) Objects() []*kube.Object {
	items := in.Items()
	objects := make([]*kube.Object, len(items))
	for i, item := range items {
		objects[i] = item.Object
	}
	return objects
}

// Built reports whether a folder was built as a kind, such as a chart.
func (in *Input) Built(kind string) bool {
	return slices.ContainsFunc(in.Builds, func(build Output) bool { return build.Kind == kind })
}

// IsOnlyFolders reports whether no path was a file or a stream, which a failed command might have left empty.
func (in *Input) IsOnlyFolders() bool {
	return in.hasFolder && in.stdin == nil && !slices.Contains(slices.Collect(maps.Values(in.files)), named)
}

// FromDocuments returns the input of documents that are parsed already.
func FromDocuments(name string, documents []*manifest.Document) *Input {
	in := &Input{}
	in.add(name, documents)
	return in
}

func (in *Input) add(name string, documents []*manifest.Document) {
	in.Documents = append(in.Documents, documents...)
	if list := manifest.ResourceList(documents); list != nil {
		in.configs.offerFunctionConfig(name, yaml.Get(list.Envelope, "functionConfig"))
	}
}
