package sources

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A deployer is one of Flux or Argo CD as it is written, and what it names in the checkout.
type deployer struct {
	*kube.Object
	// folders are built by their kustomizations. Of plain, the files are deployed, and of trees also those in folders below.
	folders, plain, trees []string
	// values has the files of its charts' values.
	values []string
	// mayLimit is true if it has limits in its own patches or values, or adds components.
	mayLimit bool
}

func readDeployer(top string, item *manifest.Item, generated artifacts) deployer {
	spec := yaml.Get(item.Tree(), "spec")
	d := deployer{Object: item.Object}
	for n := range yaml.Walk(spec) {
		d.mayLimit = d.mayLimit || strings.Contains(n.Value, string(kube.Limits)) || n.Value == "components"
	}
	paths := expander{top: top}
	if item.GroupKind() == kube.FluxKustomizationKind {
		folders := []string{yaml.Text(spec, "path")}
		if yaml.Text(spec, "sourceRef", "kind") == "ExternalArtifact" {
			folders = generated.origins(yaml.Text(spec, "sourceRef", "name"), folders[0])
		}
		for _, folder := range folders {
			d.addFolders(paths, folder, true)
		}
	}
	if item.GroupKind() == kube.ApplicationSetKind {
		paths.generators, spec = yaml.Get(spec, "generators"), yaml.Get(spec, "template", "spec")
	}
	for _, n := range append(slices.Clone(yaml.Elements(spec, "sources")), yaml.Get(spec, "source")) {
		d.addFolders(paths, yaml.Text(n, "path"), yaml.Text(n, "directory", "recurse") == "true")
		for _, name := range yaml.Elements(n, "helm", "valueFiles") {
			file := filepath.Join(yaml.Text(n, "path"), name.Value)
			if _, rest, _ := strings.Cut(name.Value, "/"); strings.HasPrefix(name.Value, "/") || strings.HasPrefix(name.Value, "$") {
				file = rest
			}
			d.values = append(d.values, paths.expand(file)...)
		}
	}
	return d
}

func (d *deployer) addFolders(paths expander, path string, recursive bool) {
	for _, folder := range paths.expand(path) {
		switch disk := (&source.Disk{}); {
		case folder == paths.top: // more likely the whole of another source
		case kustomize.FileIn(disk, folder) != "":
			d.folders = append(d.folders, folder)
		case disk.Has(filepath.Join(folder, helm.ChartFile)):
			d.values = append(d.values, filepath.Join(folder, helm.ChartFile), filepath.Join(folder, "values.yaml"))
		case recursive:
			d.trees = append(d.trees, folder)
		default:
			d.plain = append(d.plain, folder)
		}
	}
}

// An expander finds what a deployer's path could mean, whatever its variables are.
type expander struct {
	top        string
	generators *yaml.Node
}

var variable = regexp.MustCompile(`\{\{.*?\}\}|\$\{.*?\}`)

func (e expander) expand(path string) (found []string) {
	patterns := []string{variable.ReplaceAllString(path, "*")}
	// A path that is nothing but variables is one of those that the generators have.
	if strings.Trim(patterns[0], "*/.") == "" {
		patterns = nil
		for n := range yaml.Walk(e.generators) {
			if path != "" && strings.Contains(n.Value, "/") {
				patterns = append(patterns, n.Value)
			}
		}
	}
	for _, pattern := range patterns {
		all, _ := filepath.Glob(filepath.Join(e.top, pattern)) // a malformed pattern has no match
		for _, match := range all {
			found = append(found, source.Canonical(match))
		}
	}
	return found
}

// deploys reports whether it reads a file itself, or builds one of some kustomizations that do.
func (d deployer) deploys(file string, kustomizations []string) bool {
	inTree := func(path string) bool {
		return slices.ContainsFunc(d.trees, func(tree string) bool { return isReachedFrom(tree, path) })
	}
	return slices.Contains(d.values, file) || slices.Contains(d.plain, filepath.Dir(file)) || len(kustomizations) == 0 && inTree(file) ||
		slices.ContainsFunc(kustomizations, func(k string) bool { return slices.Contains(d.folders, filepath.Dir(k)) || inTree(filepath.Dir(k)) })
}

// isReachedFrom reports whether a walk of a tree gets to a path. It goes no further than a kustomization.
func isReachedFrom(tree, path string) bool {
	for folder := filepath.Dir(path); isUnder(tree, folder); folder = filepath.Dir(folder) {
		if kustomize.FileIn(&source.Disk{}, folder) != "" {
			return false
		}
	}
	return isUnder(tree, path)
}

// isUnder takes Canonical paths.
func isUnder(folder, path string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}
