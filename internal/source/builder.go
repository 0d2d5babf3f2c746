package source

import (
	"bytes"
	"maps"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A Builder makes objects from what is not plain manifests. The commands choose which a Loader has.
type Builder interface {
	// Plan says what the builder would build at a site, or returns nil if that is not its own.
	Plan(run *Run, site *Site) *Build
}

// Build is a builder's plan for a site.
type Build struct {
	// Kind says what is built, as in "kustomization". File is the one that makes the folder that.
	Kind, File string
	// Includes has the files and folders that it builds on. They are not read again on their own.
	Includes []string
	// Part is true for what is only built as part of something else, such as a kustomize Component.
	Part bool
	// Whole is true if nothing below the folder is passed by.
	Whole bool
	// OnlyIfNamed is true for what makes no sense without settings that a path's flags give, such as a chart.
	OnlyIfNamed bool

	// Late puts a deployer after those that are not: it is slow, and seldom makes what another needs.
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
	// Files has every file that was read.
	Files []string
	// Configs has those that the build came upon.
	Configs []Offer
	// Releases has the charts that were rendered, by the Chart of their objects' origins.
	Releases map[*kube.Chart]*Release
	// Findings are warnings of checks.
	Findings finding.List
	// MovesOutputTo is the namespace, if any, that the build gives to the file that the run will write. It lists that at ListsOutputAt.
	MovesOutputTo string
	ListsOutputAt finding.Position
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

// HoldsObjects tells manifests from a folder's other YAML, such as values and CI
// files. It errs toward manifests, so that a broken one is reported and not skipped.
func HoldsObjects(path string, data []byte) bool {
	text, err := yaml.ToUTF8(path, data)
	if err != nil {
		text = data
	}
	// The usual manifest shows itself without being parsed twice.
	if looksLikeObject(func(key string) bool {
		return bytes.HasPrefix(text, []byte(key+":")) || bytes.Contains(text, []byte("\n"+key+":"))
	}) {
		return true
	}
	root, err := yaml.ParseOne(path, data)
	if err != nil {
		mentions := func(key string) bool { return bytes.Contains(text, []byte(key)) }
		return mentions("apiVersion") && looksLikeObject(mentions)
	}
	if elements := yaml.Elements(root); len(elements) > 0 {
		root = elements[0]
	}
	return looksLikeObject(func(key string) bool { return yaml.Get(root, key) != nil })
}

// looksLikeObject allows for one missing or misspelt key.
func looksLikeObject(has func(key string) bool) bool {
	return (has("apiVersion") || has("kind")) && (has("metadata") || has("items")) || has("apiVersion") && has("spec")
}
