package source

import (
	"io"
	"maps"
	"os"
	"path/filepath"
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
	// Outcomes has the deployers that have findings, or whose objects are not all in view.
	Outcomes []Outcome
	// Wants has what the config could add to bring more into view.
	Wants Wants
	// Registered has the clusters that Argo CD knows, by the config or by a Secret.
	Registered []kube.Cluster
	// Contested is true if two deployers make different objects in one place.
	Contested bool
	// Choices has the folders of several clusters, if the paths held more than one.
	Choices []string
	// Secrets has the values that the builds took from Secrets.
	Secrets *secret.Set

	paths []string
	whole *Input
	// ofPaths has the findings that are no deployer's.
	ofPaths    finding.List
	plainFiles []string
	// destinations has the outermost deployers that lead to each cluster away from home.
	destinations map[string][]*kube.Object
	expanded     []*manifest.Item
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

// Files returns the Canonical path of every file that was read, and that of each link that led to one.
func (in *Input) Files() map[string]bool {
	named := map[string]bool{}
	for _, build := range append([]Output{{Files: in.plainFiles}}, in.Builds...) {
		for _, file := range build.Files {
			named[file] = true
		}
	}
	files, canonical := make(map[string]bool, len(named)), CachedCanonical()
	for file := range named {
		file = filepath.Join(canonical(filepath.Dir(file)), filepath.Base(file))
		if _, err := os.Readlink(file); err == nil {
			files[Canonical(file)] = true
		}
		files[file] = true
	}
	return files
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
