// Package fleet has a checkout's clusters, declared or discovered, and builds any of them, from disk or from drafts.
package fleet

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/secret"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/suggest"
)

// Fleet is some clusters, and how to build them.
type Fleet struct {
	// Clusters are all that are known, with paths from the current folder. Chosen are those to build.
	Clusters, Chosen []kube.Cluster
	// Config is nil if each cluster's paths hold their own.
	Config *profiles.Config
	// Options has the flags. A cluster's own settings outrank them.
	Options builders.Options
	// Stdin is what the path "-" holds.
	Stdin []byte
	// Dumps are files of evidence, which may lie among the sources.
	Dumps []string
	// Secrets, if set, collects the values that the builds take from Secrets.
	Secrets *secret.Set
	// Progress, if set, is told how much is built. Its calls do not overlap.
	Progress func(done, total int)
}

// FindConfig returns the nearest config in or above a folder, within its checkout, or "".
func FindConfig(folder string) string {
	if !(&source.Disk{}).IsDir(folder) {
		folder = filepath.Dir(folder)
	}
	top := source.CheckoutOf(folder)
	for {
		if file := filepath.Join(folder, source.ConfigFile); (&source.Disk{}).Has(file) {
			return file
		}
		if source.Canonical(folder) == top || !source.Contains(top, folder) {
			return ""
		}
		folder = filepath.Join(folder, "..")
	}
}

// Open returns the clusters that a config declares, or nil if it declares none. With no file, that is the nearest
// config.
func Open(file string, names []string, options builders.Options) (*Fleet, error) {
	// A pipe can be read only once, and its config has no folder for the clusters' paths to start from.
	file = cmp.Or(file, FindConfig("."))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // The loader says what is wrong with it.
	}
	config, err := source.ReadConfig(file, "")
	if text, _ := os.ReadFile(file); err != nil && clustersKey.Match(text) {
		return nil, err
	}
	if err != nil || len(config.Clusters) == 0 {
		return nil, nil //nolint:nilerr // The loader says what is wrong with it, if it is in use.
	}
	return Declared(config, names, options)
}

var clustersKey = regexp.MustCompile(`\bclusters"?:`)

// Around returns the fleet of the checkout that some paths are in, for a command that edits them. With no paths, the
// config must declare clusters. With no file, that is the nearest config that does, or else the nearest.
func Around(paths []string, file string, names []string, options builders.Options) (f *Fleet, err error) {
	start := append(slices.Clone(paths), ".")[0]
	var config *profiles.Config
	for _, file := range slices.Compact([]string{cmp.Or(file, FindConfig(start)),
		cmp.Or(file, FindConfig(relative(source.CheckoutOf(start))))}) {
		// A shell makes an empty one for "import > vpagen.yaml".
		if info, err := os.Stat(file); file == "" || err == nil && info.Mode().IsRegular() && info.Size() == 0 ||
			config != nil && len(config.Clusters) > 0 {
			continue
		}
		found, err := source.ReadConfig(file, "")
		if err != nil {
			return nil, err
		}
		options.Expand = cmp.Or(options.Expand, found.Expand)
		if config == nil || len(found.Clusters) > 0 {
			config = found
		}
	}
	switch {
	case (config == nil || len(config.Clusters) == 0) && len(paths) == 0:
		return nil, ErrNoClusters
	case config == nil:
		return &Fleet{Options: options}, nil
	case len(config.Clusters) > 0:
		options.Expand = cmp.Or(options.Expand, new(true))
	}
	if len(paths) == 0 {
		return Declared(config, names, options)
	}
	f, err = Declared(config, nil, builders.Options{})
	f.Options = options
	return f, err
}

// ErrNoClusters is the error for a run with no paths, where no config declares a cluster.
var ErrNoClusters = errors.New("no config declares a cluster; name a PATH, or run vpagen init")

// Mirrors returns the folders and archives that stand for what is not in the checkout.
func (f *Fleet) Mirrors() []string {
	paths := slices.Collect(maps.Values(f.Options.Mirrors))
	config := cmp.Or(f.Config, profiles.Builtin())
	for _, path := range config.Mirrors {
		paths = append(paths, source.Resolve(filepath.Dir(config.File), path))
	}
	// A checkout may be the mirror of its own URL.
	return slices.DeleteFunc(paths, func(path string) bool { return source.Contains(path, source.CheckoutOf(".")) })
}

// Declared returns the clusters of a config, and chooses those of some names, or all.
func Declared(config *profiles.Config, names []string, options builders.Options) (*Fleet, error) {
	if len(options.Values) > 0 || options.Release != "" {
		return nil, errors.New("--values and --release need a PATH; for a declared cluster, set them in the config")
	}
	f := &Fleet{Config: config, Options: options}
	folder := filepath.Dir(config.File)
	top := source.CheckoutOf(folder)
	resolve := func(paths []string) (resolved []string) {
		for _, path := range paths {
			resolved = append(resolved, source.Resolve(folder, path))
		}
		return resolved
	}
	var problems finding.List
	var known []string
	for _, c := range config.Clusters {
		c.Paths = resolve(c.Paths)
		c.Values = resolve(c.Values)
		c.Context = cmp.Or(c.Context, c.Name)
		if c.Output != "" {
			if c.Output = source.Resolve(folder, c.Output); !source.Contains(top, c.Output) {
				problem := finding.Errorf(c.Position, "the output of %s is outside the checkout", c.Name)
				problems = append(problems, problem.WithFix("name a file in it"))
			}
		}
		f.Clusters, known = append(f.Clusters, c), append(known, c.Name)
		if len(names) == 0 || slices.Contains(names, c.Name) {
			f.Chosen = append(f.Chosen, c)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			problem := finding.Errorf(finding.Position{File: config.File}, "no cluster is called %.100q", name)
			problems = append(problems, problem.WithFix(suggest.Fix(name, known)))
		}
	}
	return f, problems.Err()
}
