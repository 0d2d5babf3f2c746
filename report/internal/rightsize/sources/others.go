package sources

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Others knows what else in the checkout uses the files of a set. All its paths are canonical.
type Others struct {
	// Loads has the other kustomizations that could be built. Their workloads can be matched to VPAs too.
	Loads []*Load

	index    *kustomize.Index
	checkout *checkout
	// inView has the files that the set has read, and followed the deployers that it has expanded.
	inView   map[string]bool
	followed map[deployerKey]bool
	// built has the kustomizations of Loads that have shown all of their workloads.
	built map[string]bool
	users map[string]users
	// mayLimit caches buildMayLimit.
	mayLimit map[string]bool
}

type deployerKey struct{ file, name string }

// FindOthers searches the checkout, and builds the other kustomizations that read some files.
// A file maps to true if it holds a chart's values, which only an expansion can follow.
func (s *Set) FindOthers(files map[string]bool) *Others {
	o := &Others{
		inView:   map[string]bool{},
		followed: map[deployerKey]bool{},
		built:    map[string]bool{},
		users:    map[string]users{},
		mayLimit: map[string]bool{},
	}
	for _, l := range s.Loads {
		o.markInView(l.Input)
	}
	top := s.searchRoot(files)
	o.index = kustomize.NewIndex(top)
	o.checkout = readCheckout(top)
	shared := map[string][]string{}
	for file := range files {
		for _, build := range o.buildsOf(file) {
			if !o.inView[build] {
				shared[build] = append(shared[build], file)
			}
		}
	}
	for _, build := range slices.Sorted(maps.Keys(shared)) {
		o.build(s, build, slices.DeleteFunc(shared[build], func(file string) bool { return !files[file] }))
	}
	return o
}

func (o *Others) markInView(input *source.Input) {
	read := map[string]bool{}
	for _, build := range input.Builds {
		for _, file := range build.Files {
			read[file] = true
		}
		for _, release := range build.Releases {
			for _, layer := range release.Layers {
				read[layer.File] = true
			}
		}
	}
	for file := range read {
		o.inView[source.Canonical(file)] = true
	}
	o.markFollowed(input)
}

func (o *Others) markFollowed(input *source.Input) {
	for _, object := range slices.Concat(input.Objects(), manifest.Objects(input.Documents)) {
		if object.Deploys != nil && object.Deploys.Followed {
			written := Written(object)
			o.followed[deployerKey{source.Canonical(written.Position.File), written.Name}] = true
		}
	}
}

// Written returns an object as its file has it, or else as it was built.
func Written(o *kube.Object) *kube.Object {
	if o.Origin != nil && o.Origin.Written != nil {
		return o.Origin.Written
	}
	return o
}

// searchRoot returns the folder to search: the Git checkout, or else a folder that holds the files.
func (s *Set) searchRoot(files map[string]bool) string {
	top := source.CheckoutOf(s.Paths[0])
	if (&source.Disk{}).Has(filepath.Join(top, ".git")) {
		return top
	}
	if home, _ := os.UserHomeDir(); isRoot(top) || top == home {
		top = source.FoldersAbove(s.Paths[0])[0]
	}
	for file := range files {
		// Stop short of the root and its children: a file that shares only those with the paths is from elsewhere.
		for above := top; !isRoot(filepath.Dir(above)); above = filepath.Dir(above) {
			if isUnder(above, file) {
				top = above
				break
			}
		}
	}
	return top
}

func isRoot(folder string) bool { return folder == filepath.Dir(folder) }

// buildsOf returns the kustomizations that read a file and are deployed as they are:
// those that no other lists, and those that a deployer names.
func (o *Others) buildsOf(file string) []string {
	return slices.DeleteFunc(o.index.Users(file), func(kustomization string) bool {
		return o.index.IsListed(kustomization) && !o.checkout.isDeployed(kustomization)
	})
}

// build loads a kustomization, and expands only the releases that may take values from some files.
func (o *Others) build(s *Set, kustomization string, valuesFiles []string) {
	loader := s.loader
	loader.Expand = new(len(valuesFiles) > 0)
	loader.Progress = nil
	loader.Follows = func(item *manifest.Item) bool { return mayTakeValuesFrom(item, valuesFiles) }
	l, err := load(s.Context, loader, []string{displayPath(filepath.Dir(kustomization))})
	if err != nil {
		return
	}
	l.Indirect = true
	l.inherited = s.Config()
	l.findWorkloads(s.Kinds)
	o.Loads = append(o.Loads, l)
	o.markFollowed(l.Input)
	o.built[kustomization] = len(valuesFiles) == 0 || l.isFullyExpanded()
}

func mayTakeValuesFrom(item *manifest.Item, files []string) bool {
	if len(files) == 0 || item.GroupKind() == kube.FluxKustomizationKind {
		return false
	}
	if yaml.Get(item.Tree(), "spec", "valuesFrom") != nil {
		return true
	}
	definitions := []*kube.Object{Written(item.Object)}
	if item.Origin != nil {
		definitions = append(definitions, item.Origin.Patches...)
	}
	return slices.ContainsFunc(definitions, func(d *kube.Object) bool {
		return slices.Contains(files, source.Canonical(d.Position.File))
	})
}

// isFullyExpanded reports whether a load has a chart's workloads, and no deployer whose workloads are unseen.
func (l *Load) isFullyExpanded() bool {
	isUnseen := func(f finding.Finding) bool { return f.Check == checks.UnseenWorkloads.Name && f.Object.Name != "" }
	isFromChart := func(w *Workload) bool { return w.Release != nil }
	return !slices.ContainsFunc(l.Input.Findings, isUnseen) && slices.ContainsFunc(l.Workloads, isFromChart)
}

// displayPath returns a path relative to the current folder, if that is shorter.
func displayPath(path string) string {
	if relative, err := filepath.Rel(source.Canonical("."), path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}
