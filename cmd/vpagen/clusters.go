package main

import (
	"github.com/spf13/cobra"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/cli/terminal"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/parallel"
)

// renderings has one rendering for each cluster of a run.
type renderings []rendering

// render renders the paths or, with none, the declared clusters. Every problem is among the findings.
func (f *renderFlags) render(cmd *cobra.Command, paths []string) renderings {
	builds, err := f.buildClusters(cmd, paths)
	switch {
	case err != nil:
		return renderings{{Result: fn.Result{Findings: finding.From(err)}}}
	case builds == nil:
		return renderings{f.renderWith(cmd, f.loader(cmd), defaultPaths(cmd, paths))}
	}
	all := make(renderings, len(builds))
	parallel.Compute(len(builds), func(i int) { all[i] = f.renderBuild(cmd, builds[i]) })
	return all
}

// buildClusters returns nil if neither the config nor a flag names a cluster.
func (f *renderFlags) buildClusters(cmd *cobra.Command, paths []string) ([]fleet.Build, error) {
	if len(paths) == 0 {
		declared, err := fleet.Open(f.config, f.clusters, f.source)
		if err != nil {
			return nil, err
		}
		if declared != nil {
			bar := terminal.NewProgress(cmd.ErrOrStderr())
			defer bar.Clear()
			declared.Progress = bar.Update
			return declared.Build(cmd.Context(), nil)
		}
	}
	if len(f.clusters) == 0 {
		return nil, nil
	}
	loader := f.loader(cmd)
	loader.Cluster.Name = f.clusters[0]
	input, err := f.load(cmd, loader, defaultPaths(cmd, paths))
	if err != nil {
		return nil, err
	}
	var builds []fleet.Build
	for _, name := range f.clusters {
		part, err := fleet.Pick(input, name)
		builds = append(builds, fleet.Build{Cluster: kube.Cluster{Name: name}, Input: part, Err: err})
	}
	return builds, nil
}

// merged returns all the decisions, and each finding once.
func (all renderings) merged() (result fn.Result) {
	var names []string
	var findings []finding.List
	for _, r := range all {
		names, findings = append(names, r.cluster.Name), append(findings, r.Findings)
		result.Decisions = append(result.Decisions, r.Decisions...)
	}
	result.Findings = fleet.Merge(names, findings)
	return result
}
