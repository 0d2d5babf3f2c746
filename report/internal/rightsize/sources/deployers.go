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

// A deployer is a Flux or Argo CD object as it is written, and the paths that it names in the checkout.
type deployer struct {
	*kube.Object
	// folders are built by their kustomizations.
	folders []string
	// plain has the folders whose files are deployed, and trees those whose subfolders are deployed too.
	plain, trees []string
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
		paths.generators = yaml.Get(spec, "generators")
		spec = yaml.Get(spec, "template", "spec")
	}
	for _, n := range append(slices.Clone(yaml.Elements(spec, "sources")), yaml.Get(spec, "source")) {
		d.addFolders(paths, yaml.Text(n, "path"), yaml.Text(n, "directory", "recurse") == "true")
		for _, name := range yaml.Elements(n, "helm", "valueFiles") {
			file := filepath.Join(yaml.Text(n, "path"), name.Value)
			// A name that starts with / or with a $ref is relative to the top of the repository.
			if strings.HasPrefix(name.Value, "/") || strings.HasPrefix(name.Value, "$") {
				_, file, _ = strings.Cut(name.Value, "/")
			}
			d.values = append(d.values, paths.expand(file)...)
		}
	}
	return d
}

func (d *deployer) addFolders(paths expander, path string, recursive bool) {
	disk := &source.Disk{}
	for _, folder := range paths.expand(path) {
		switch {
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
	// A path made only of variables can be any path that the generators list.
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

// deploys reports whether the deployer reads a file itself, or builds one of the kustomizations that read it.
func (d deployer) deploys(file string, kustomizations []string) bool {
	inTree := func(path string) bool {
		return slices.ContainsFunc(d.trees, func(tree string) bool { return isReachedFrom(tree, path) })
	}
	if slices.Contains(d.values, file) || slices.Contains(d.plain, filepath.Dir(file)) {
		return true
	}
	if len(kustomizations) == 0 {
		return inTree(file)
	}
	return slices.ContainsFunc(kustomizations, func(kustomization string) bool {
		folder := filepath.Dir(kustomization)
		return slices.Contains(d.folders, folder) || inTree(folder)
	})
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

// isUnder reports whether a path lies below a folder. Both must be canonical.
func isUnder(folder, path string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}
