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

// Others knows what else in the checkout uses the files of a set. All its paths are Canonical.
type Others struct {
	// Loads has the kustomizations that could be built, so that their workloads can speak for themselves.
	Loads []*Load

	index    *kustomize.Index
	checkout *checkout
	// inView has the files that the set has read, and followed the deployers that it has expanded.
	inView   map[string]bool
	followed map[writtenAs]bool
	// built has the kustomizations of Loads that have shown all of their workloads.
	built map[string]bool
	users map[string]users
}

type writtenAs struct{ file, name string }

// FindOthers searches the checkout, and builds the other kustomizations that read some files.
// A file is true if it holds a chart's values, which only an expansion can follow.
func (s *Set) FindOthers(files map[string]bool) *Others {
	o := &Others{inView: map[string]bool{}, followed: map[writtenAs]bool{}, built: map[string]bool{}, users: map[string]users{}}
	for _, l := range s.Loads {
		o.learn(l.Input)
	}
	top := s.topOf(files)
	o.index, o.checkout = kustomize.NewIndex(top), readCheckout(top)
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

func (o *Others) learn(input *source.Input) {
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
	o.learnDeployers(input)
}

func (o *Others) learnDeployers(input *source.Input) {
	for _, object := range slices.Concat(input.Objects(), manifest.Objects(input.Documents)) {
		if object.Deploys != nil && object.Deploys.Followed {
			o.followed[writtenAs{source.Canonical(Written(object).Position.File), Written(object).Name}] = true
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

// topOf returns the folder to search. Outside of Git, that has at least the files.
func (s *Set) topOf(files map[string]bool) string {
	top := source.CheckoutOf(s.Paths[0])
	if (&source.Disk{}).Has(filepath.Join(top, ".git")) {
		return top
	}
	if home, _ := os.UserHomeDir(); top == filepath.Dir(top) || top == home {
		top = source.FoldersAbove(s.Paths[0])[0]
	}
	for file := range files {
		// A file that shares no folder but the first with the paths is from elsewhere.
		for above := top; filepath.Dir(filepath.Dir(above)) != filepath.Dir(above); above = filepath.Dir(above) {
			if isUnder(above, file) {
				top = above
				break
			}
		}
	}
	return top
}

// buildsOf returns the kustomizations that read a file and are deployed as they are: those that no other lists, and those that a deployer names.
func (o *Others) buildsOf(file string) []string {
	return slices.DeleteFunc(o.index.Users(file), func(k string) bool {
		return o.index.IsListed(k) && !slices.ContainsFunc(o.checkout.deployers, func(d deployer) bool { return slices.Contains(d.folders, filepath.Dir(k)) })
	})
}

// build loads a kustomization, and expands only the releases that may take values from some files.
func (o *Others) build(s *Set, kustomization string, valuesFiles []string) {
	loader := s.loader
	loader.Expand, loader.Progress = len(valuesFiles) > 0, nil
	loader.Follows = func(item *manifest.Item) bool {
		definitions := []*kube.Object{Written(item.Object)}
		if item.Origin != nil {
			definitions = append(definitions, item.Origin.Patches...)
		}
		return len(valuesFiles) > 0 && item.GroupKind() != kube.FluxKustomizationKind && (yaml.Get(item.Tree(), "spec", "valuesFrom") != nil ||
			slices.ContainsFunc(definitions, func(d *kube.Object) bool { return slices.Contains(valuesFiles, source.Canonical(d.Position.File)) }))
	}
	l, err := load(loader, []string{shown(filepath.Dir(kustomization))})
	if err != nil {
		return
	}
	l.Bystander, l.inherited = true, s.Config()
	l.findWorkloads(s.Kinds)
	o.Loads = append(o.Loads, l)
	o.learnDeployers(l.Input)
	isUnseen := func(f finding.Finding) bool { return f.Check == checks.UnseenWorkloads.Name && f.Object.Name != "" }
	o.built[kustomization] = len(valuesFiles) == 0 || !slices.ContainsFunc(l.Input.Findings, isUnseen) &&
		slices.ContainsFunc(l.Workloads, func(w *Workload) bool { return w.Release != nil })
}

// shown returns a path from the current folder, if it is near that.
func shown(path string) string {
	if relative, err := filepath.Rel(source.Canonical("."), path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}
