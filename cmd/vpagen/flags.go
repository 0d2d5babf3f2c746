package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/cli"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/builders"
	"github.com/vpagen/vpagen/internal/stream"
)

// renderFlags holds the flags of every command that renders.
type renderFlags struct {
	source                        builders.Options
	config, output                string
	clusters                      []string
	onlyVPAs, allowEmpty, explain bool
}

func (f *renderFlags) addTo(cmd *cobra.Command) {
	f.addConfig(cmd)
	f.addNamespace(cmd)
	cli.SourceFlags(cmd, &f.source)
	cmd.Flags().BoolVar(&f.allowEmpty, "allow-empty", false, "accept an input with no objects")
}

func (f *renderFlags) addClusters(cmd *cobra.Command) { cli.ClusterFlag(cmd, &f.clusters) }

func (f *renderFlags) addNamespace(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.source.Namespace, "namespace", "n", "",
		"the namespace to assume for objects that have none, and a chart's; it is matched against, never written")
}

func (f *renderFlags) addConfig(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "",
		"the config `file` (default: the one in the input, or the folder's vpagen.yaml, or the built-in profiles)")
}

func (f *renderFlags) addOnlyVPAs(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.onlyVPAs, "only-vpas", false, "write only the managed VPAs")
}

// readConfig returns nil if the flag is not set.
func (f *renderFlags) readConfig() (*profiles.Config, error) {
	if f.config == "" {
		return nil, nil
	}
	return source.ReadConfig(f.config, "")
}

// A rendering is an input and what was made of it.
type rendering struct {
	fn.Result
	input   *source.Input
	options stream.Options
	// cluster has no name for paths that are rendered as a whole.
	cluster kube.Cluster
}

// defaultPaths reads stdin if something is piped in, and else the current folder.
func defaultPaths(cmd *cobra.Command, paths []string) []string {
	switch {
	case len(paths) > 0:
		return paths
	case terminal.IsPiped(cmd.InOrStdin()):
		return []string{"-"}
	}
	return []string{"."}
}

// loader may read any file, unlike the Argo CD plugin's, which is confined to one repository.
func (f *renderFlags) loader(cmd *cobra.Command) source.Loader {
	options := f.source
	options.Discovered = cmd.Flags().NArg() == 0
	loader := options.Loader()
	loader.Stdin = cmd.InOrStdin()
	loader.ConfigFile = f.config
	if f.output != "" {
		loader.Outputs = []string{f.output}
	}
	return loader
}

// load shows its progress on a terminal.
func (f *renderFlags) load(cmd *cobra.Command, loader source.Loader, paths []string) (*source.Input, error) {
	bar := terminal.NewProgress(cmd.ErrOrStderr())
	defer bar.Clear()
	loader.Progress = bar.Update
	input, err := loader.Load(cmd.Context(), paths)
	if err == nil {
		err = f.source.CheckUsed(input)
	}
	return input, err
}

// renderWith reads the paths and renders them. Every problem is among the findings.
func (f *renderFlags) renderWith(cmd *cobra.Command, loader source.Loader, paths []string) rendering {
	input, err := f.load(cmd, loader, paths)
	return f.renderBuild(cmd, fleet.Build{Input: input, Err: err})
}

func (f *renderFlags) renderBuild(cmd *cobra.Command, build fleet.Build) rendering {
	r := rendering{input: build.Input, cluster: build.Cluster}
	config, configErr := r.input.Config()
	if err := errors.Join(configErr, build.Err); err != nil {
		r.Findings = finding.From(err)
		return r
	}
	r.options = stream.Options{
		Options: fn.Options{Namespace: cmp.Or(r.cluster.Namespace, f.source.Namespace), Explain: f.explain},
		Config:  config, OnlyVPAs: f.onlyVPAs || r.cluster.Name != "", AllowEmpty: f.allowEmpty,
	}
	result, err := parallel.Await(cmd.Context(), func() (fn.Result, error) {
		return stream.Render(r.input, r.options), nil
	})
	r.Result = result
	var notes finding.List
	for _, made := range r.input.Builds {
		notes = append(notes, made.Notes...)
	}
	r.Findings = slices.Concat(r.Findings, notes.Sorted(), finding.From(err))
	return r
}

// text returns the stream that was rendered.
func (r rendering) text(ctx context.Context) ([]byte, error) {
	return parallel.Await(ctx, func() ([]byte, error) { return stream.Write(r.input, r.Result, r.options) })
}
