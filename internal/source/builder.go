package source

import (
	"maps"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source/fields"
)

// A Builder makes objects from what is not plain manifests. The commands choose which a Loader has.
type Builder interface {
	// Plan says what the builder would build for a request, or returns nil if it is not for this builder.
	Plan(run *Run, req *Request) *Build
}

// A Bootstrapper is a Builder that can tell, from the objects of the paths, which ref the checkout itself is deployed
// from. It returns "" if they do not say.
type Bootstrapper interface {
	DeployedRef(run *Run, roots []*manifest.Item) string
}

// Build is a builder's plan for a request.
type Build struct {
	// Kind says what is built, as in "kustomization". File marks the folder as one, as kustomization.yaml does.
	Kind, File string
	// Includes has the files and folders that it builds on. They are not read again on their own.
	Includes []string
	// Part is true for what is only built as part of something else, such as a kustomize Component.
	Part bool
	// CoversSubfolders is true if the build leaves out nothing below its folder.
	CoversSubfolders bool
	// OnlyIfNamed is true for what needs settings from the command line, such as a chart's values.
	OnlyIfNamed bool
	// Beside is true if the folder's other contents are read as well.
	Beside bool

	// Fields accounts for those of a deployer, and of the objects that its build finds.
	Fields fields.Ledger

	// Late is true for a deployer that is slow and seldom makes what another needs. It is built after the others.
	Late bool
	// After has the deployers that its controller waits for.
	After []kube.Key

	// Make may run at the same time as that of any other Build.
	Make func() (Output, error)
}

// Output is what a build made.
type Output struct {
	// Kind and File are those of the Build, for one of a folder.
	Kind, File string
	Documents  []*manifest.Document
	// Deployers stand for the parts of a tool's own file, as for each release of a helmfile. They are always followed,
	// and never passed on.
	Deployers []*manifest.Item
	// Environments has all that a helmfile defines when it is run.
	Environments []string
	// Files has every file that was read.
	Files []string
	// SecretFiles has those of them that it put into a Secret.
	SecretFiles []string
	// Configs has the configs that the build found.
	Configs []Offer
	// Releases has the charts that were rendered, by the Chart of their objects' origins.
	Releases map[*kube.Chart]*Release
	// Variables has the objects from which the build took any.
	Variables []*kube.Object
	// Findings are warnings of checks. Notes are the remarks of a build's tool.
	Findings, Notes finding.List
	// MovesOutputTo is the namespace, if any, that the build gives to the file that the run will write.
	// ListsOutputAt is the kustomization that lists that file.
	MovesOutputTo string
	ListsOutputAt finding.Position
	// LeavesOut, if set, is true for a Canonical file of the deployer's folder that its host never sees.
	LeavesOut func(file string) bool
	// Unseen has, by the name of a cluster, why the build cannot say what it deploys to that one.
	Unseen map[string]error

	// cluster names the one that it deploys to.
	cluster string
}

// Add appends what another build made.
func (o *Output) Add(more Output) {
	o.Documents = append(o.Documents, more.Documents...)
	o.Files = append(o.Files, more.Files...)
	if o.Releases == nil {
		o.Releases = map[*kube.Chart]*Release{}
	}
	maps.Copy(o.Releases, more.Releases)
	o.Configs = append(o.Configs, more.Configs...)
	o.Findings = append(o.Findings, more.Findings...)
}
