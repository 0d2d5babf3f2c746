// Package sources loads the manifests to rightsize as they would be deployed, and finds the other builds that share
// their files.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
)

// Set is what the paths hold.
type Set struct {
	// Context bounds every later build of these sources.
	Context context.Context
	// Secrets has the values that any of those took from Secrets.
	Secrets *secret.Set
	Paths   []string
	// Loads has one load for all the paths, or one for each path if they belong to several clusters.
	Loads []*Load
	// Kinds has the custom kinds of all the configs. Each folder may have a config of its own.
	Kinds    kube.CustomKinds
	Warnings finding.List

	loader source.Loader
	// roots has the canonical form of each path, with a kustomization as its folder.
	roots map[string]bool
}

// Load is one reading of some paths.
type Load struct {
	Paths     []string
	Loader    source.Loader
	Input     *source.Input
	Graph     *kube.Graph
	Workloads []*Workload
	// Indirect is true for a build that the user did not name.
	Indirect bool

	configs []*profiles.Config
	// inherited gives the policy and the prices if configs is empty.
	inherited *profiles.Config
}

// Read reads paths. configFile is empty for the config that they hold.
func Read(
	ctx context.Context, paths []string, stdin io.Reader, configFile string, options builders.Options,
) (*Set, error) {
	s := &Set{Paths: paths, Kinds: kube.CustomKinds{}, loader: options.Loader(), roots: canonicalRoots(paths)}
	s.Context, s.Secrets = ctx, &secret.Set{}
	s.loader.Secrets = s.Secrets
	s.loader.Stdin = stdin
	s.loader.ConfigFile = configFile
	s.loader.AllClusters = true
	together, err := load(ctx, s.loader, paths)
	s.Loads = []*Load{together}
	if len(together.Input.Choices) > 0 && len(paths) > 1 && !slices.Contains(paths, "-") {
		s.Loads, err = nil, nil
		for _, path := range paths {
			one, problem := load(ctx, s.loader, []string{path})
			s.Loads = append(s.Loads, one)
			err = errors.Join(err, problem)
		}
	}
	if err := cmp.Or(err, options.CheckUsed(together.Input)); err != nil {
		return nil, finding.From(err)
	}
	for _, l := range s.Loads {
		s.Warnings = append(s.Warnings, l.Input.Findings...)
		if len(l.configs) == 0 {
			s.inheritConfig(l)
		}
		for _, config := range l.configs {
			maps.Copy(s.Kinds, config.Kinds)
			s.Warnings = slices.DeleteFunc(s.Warnings, func(f finding.Finding) bool {
				return config.Checks.Levels[f.Check] == checks.Off
			})
		}
	}
	for _, l := range s.Loads {
		l.findWorkloads(s.Kinds)
	}
	if len(s.Workloads()) == 0 {
		return nil, s.noWorkloadError()
	}
	return s, nil
}

func (s *Set) noWorkloadError() error {
	fix := "name the files or folders that hold the manifests"
	isUnfollowed := func(o *kube.Object) bool { return o.Deploys != nil && !o.Deploys.Followed }
	if slices.ContainsFunc(s.Loads[0].Input.Objects(), isUnfollowed) {
		fix = "add --expand to follow Flux and Argo CD to the workloads that they deploy"
	}
	problem := finding.Errorf(finding.Position{}, "there is no workload in %s", JoinNames(s.Paths)).WithFix(fix)
	return append(s.Warnings.Sorted(), problem)
}

// inheritConfig takes the nearest config above a load's first path,
// so that a part of a repository is sized by the policy of the whole.
func (s *Set) inheritConfig(l *Load) {
	top := source.CheckoutOf(l.Paths[0])
	for _, folder := range source.FoldersAbove(l.Paths[0]) {
		file := displayPath(filepath.Join(folder, source.ConfigFile))
		if !source.Contains(top, folder) || !(&source.Disk{}).Has(file) {
			continue
		}
		if config, err := source.ReadConfig(file, ""); err == nil {
			l.inherited = config
		} else {
			s.Warnings = append(s.Warnings, finding.Finding{
				Severity: finding.Warning,
				Position: finding.Position{File: file},
				Message:  "this config is invalid, so its rightsize policy is not used",
				Fix:      "run vpagen check on its folder to see why",
			})
		}
		return
	}
}

func load(ctx context.Context, loader source.Loader, paths []string) (*Load, error) {
	input, inputErr := loader.Load(ctx, paths)
	if inputErr == nil && input.Findings.Failed() {
		inputErr = input.Findings.Sorted()
	}
	configs, configErr := input.Configs()
	l := &Load{Paths: paths, Loader: loader, Input: input, configs: configs, inherited: profiles.Builtin()}
	return l, errors.Join(configErr, inputErr)
}

// Workloads returns the workloads of all the loads.
func (s *Set) Workloads() (all []*Workload) {
	for _, l := range s.Loads {
		all = append(all, l.Workloads...)
	}
	return all
}

// Namespaces returns the namespaces of the workloads, with fallback for those that name none.
func (s *Set) Namespaces(fallback string) []string {
	namespaces := map[string]bool{}
	for _, w := range s.Workloads() {
		namespaces[cmp.Or(w.Namespace, fallback)] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// Config returns the first config, for the settings that all workloads share.
func (s *Set) Config() *profiles.Config {
	for _, l := range s.Loads {
		if len(l.configs) > 0 {
			return l.configs[0]
		}
	}
	return s.Loads[0].inherited
}

// configFor returns the config in the nearest folder above a root, or else the first.
func (l *Load) configFor(root string) *profiles.Config {
	switch len(l.configs) {
	case 0:
		return l.inherited
	case 1:
		return l.configs[0]
	}
	best, nearest := l.configs[0], ""
	for i, place := range l.Input.ConfigPlaces() {
		folder := source.Canonical(filepath.Dir(place.File))
		if len(folder) > len(nearest) && source.Contains(folder, root) {
			best, nearest = l.configs[i], folder
		}
	}
	return best
}

// JoinNames joins names, and counts those past the first few.
func JoinNames(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
