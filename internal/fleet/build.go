package fleet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helmfile"
)

// Build is what one cluster gets.
type Build struct {
	Cluster kube.Cluster
	// Input also says which files were read, and which deployers failed.
	Input *source.Input
	// Err is set if the cluster's own paths cannot be built.
	Err error
}

// A load builds the paths of the clusters that differ only in which Applications are destined for them.
// So a hub is built once, however many clusters it has.
type load struct {
	cluster kube.Cluster
	// known has the clusters that its Argo CD may deploy to.
	known []kube.Cluster
	// expand, if set, outranks the options.
	expand *bool
	// isChosen is true if the user has named or declared the paths.
	isChosen bool
	input    *source.Input
	parts    map[string]*source.Input
	err      error
}

// recipeOf says what is built for a cluster.
func recipeOf(c kube.Cluster) string {
	return fmt.Sprintf("%q %q %q %q %q %q", c.Paths, c.Values, c.Release, c.Namespace, c.Environment, c.Variables)
}

// Build builds the chosen clusters in parallel, with drafts in place of those files.
func (f *Fleet) Build(ctx context.Context, drafts source.Drafts) ([]Build, error) {
	loads, loadOf := f.plan()
	if err := f.run(ctx, loads, drafts); err != nil {
		return nil, err
	}
	var builds []Build
	for _, c := range f.Chosen {
		builds = append(builds, loadOf[c.Name].buildFor(c))
	}
	return builds, nil
}

// plan returns the loads that the chosen clusters need, and each one's by its name.
func (f *Fleet) plan() (loads []*load, loadOf map[string]*load) {
	loadOf = map[string]*load{}
	byKey := map[string]*load{}
	for _, c := range f.Chosen {
		key := fmt.Sprintf("%s %q %q", recipeOf(c), c.KubeVersion, c.APIVersions)
		if c.ArgoCD.IsHome() && len(f.homesBeside(c)) > 1 {
			key += c.Name
		}
		if byKey[key] == nil {
			byKey[key] = &load{cluster: c, known: f.knownTo(c), isChosen: c.Position.File != ""}
			loads = append(loads, byKey[key])
		}
		loadOf[c.Name] = byKey[key]
	}
	return loads, loadOf
}

func (f *Fleet) beside(c kube.Cluster) []kube.Cluster {
	return slices.DeleteFunc(slices.Clone(f.Clusters), func(other kube.Cluster) bool {
		return !slices.ContainsFunc(other.Paths, func(path string) bool { return slices.Contains(c.Paths, path) })
	})
}

func (f *Fleet) homesBeside(c kube.Cluster) []kube.Cluster {
	return slices.DeleteFunc(f.beside(c), func(other kube.Cluster) bool { return !other.ArgoCD.IsHome() })
}

// knownTo returns the clusters that share a path with one. Of several that each run their own Argo CD, none knows
// another.
func (f *Fleet) knownTo(c kube.Cluster) []kube.Cluster {
	severalHomes := len(f.homesBeside(c)) > 1
	return slices.DeleteFunc(f.beside(c), func(other kube.Cluster) bool {
		return severalHomes && other.ArgoCD.IsHome() && other.Name != c.Name
	})
}

func (f *Fleet) run(ctx context.Context, loads []*load, drafts source.Drafts) error {
	session := source.NewSession(ctx, f.Secrets)
	defer session.Close()
	// A dump is no more a part of its folder than an output is.
	outputs := slices.Clone(f.Dumps)
	for _, c := range f.Clusters {
		if c.Output != "" {
			outputs = append(outputs, c.Output)
		}
	}
	var progress sync.Mutex
	done := 0
	// One more than the CPUs, since a load also waits for another's builds.
	parallel.Each(len(loads), runtime.GOMAXPROCS(0)+1, func(i int) {
		l, options := loads[i], f.Options
		options.Values, options.Release = l.cluster.Values, l.cluster.Release
		options.Namespace = cmp.Or(l.cluster.Namespace, options.Namespace)
		options.Declared = true
		options.Discovered = !l.isChosen
		loader := options.Loader()
		loader.Session, loader.Drafts, loader.Outputs = session, drafts, outputs
		loader.Cluster, loader.Declared = l.cluster, l.known
		loader.Stdin = bytes.NewReader(f.Stdin)
		if l.expand != nil {
			loader.Expand = l.expand
		}
		loader.Config = f.Config
		if f.Config != nil {
			loader.ConfigFile = f.Config.File
		}
		if len(loads) == 1 {
			loader.Progress = f.Progress
		}
		if l.input, l.err = loader.Load(ctx, l.cluster.Paths); l.err == nil && l.cluster.Position.File == "" {
			l.err = options.CheckUsed(l.input)
		} else if l.err == nil && options.CheckUsed(l.input) != nil {
			l.err = finding.Errorf(l.cluster.Position,
				"values and release are for a path that is a chart, and none is").
				WithFix("name the chart's folder, or leave them out")
		}
		if l.err == nil && l.cluster.Environment != "" && !l.input.Built(helmfile.Kind) {
			l.err = finding.Errorf(l.cluster.Position, "environment is for a path that is a helmfile, and none is").
				WithFix("name the helmfile, or leave it out")
		}
		l.parts = l.input.Parts()
		progress.Lock()
		defer progress.Unlock()
		done++
		if f.Progress != nil {
			f.Progress(done, len(loads))
		}
	})
	return context.Cause(session.Context())
}

// IsArgoCD reports whether an object is one of Argo CD's deployers.
func IsArgoCD(o *kube.Object) bool {
	return o.GroupKind() == kube.ApplicationKind || o.GroupKind() == kube.ApplicationSetKind
}

// Workloads returns the objects of an input that can get a VPA, whatever the config.
func Workloads(input *source.Input) []*kube.Object {
	return slices.DeleteFunc(input.Objects(), func(o *kube.Object) bool {
		return o.Pods == nil || !kube.CustomKinds(nil).IsWorkload(o.GroupKind()) || o.WhyIneligible(nil) != ""
	})
}

// Merge returns the findings of several clusters, each once. One that only some have names those.
func Merge(names []string, findings []finding.List) (merged finding.List) {
	clusters := map[finding.Finding][]string{}
	for i, list := range findings {
		for _, f := range list {
			if clusters[f] == nil {
				merged = append(merged, f)
			}
			clusters[f] = slices.Compact(append(clusters[f], names[i]))
		}
	}
	for i, f := range merged {
		if len(clusters[f]) < len(names) {
			merged[i].Clusters = strings.Join(clusters[f], ", ")
		}
	}
	if len(names) > 1 {
		return merged.Sorted()
	}
	return merged
}
