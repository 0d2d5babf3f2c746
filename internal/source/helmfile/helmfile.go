// Package helmfile builds a helmfile's releases. The user's own helmfile fills in its templates and values,
// and each release is then followed as a deployer.
package helmfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Kind is what a helmfile is called in an origin.
const Kind = "helmfile"

// Builder builds a helmfile that a path names.
type Builder struct {
	Helm *helm.Renderer
	// MayRun is false for paths that the user has not chosen, since a helmfile can run any command.
	MayRun bool
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, req *source.Request) *source.Build {
	if req.Item != nil {
		return b.planRelease(run, req)
	}
	file := At(&run.Disk, req.Folder, run.Cluster.Environment != "")
	if file == "" {
		return nil
	}
	makeDeployers := func() (source.Output, error) {
		if !b.MayRun {
			const fix = "name it as a PATH, or declare it with vpagen init"
			warning := source.Unseen(fix, "a helmfile is run only if it is named or declared")
			return source.Output{Findings: finding.From(warning).At(finding.Position{File: file})}, nil
		}
		at := finding.Position{File: file}
		made, err := build(run, file)
		made.Findings = made.Findings.At(at)
		return made, finding.From(err).At(at).Err()
	}
	return &source.Build{Kind: Kind, File: file, Beside: true, CoversSubfolders: true, Make: makeDeployers}
}

func build(run *source.Run, file string) (made source.Output, _ error) {
	p, err := newProgram(run, file)
	if err != nil {
		return made, err
	}
	// Only the first names the files of values, and only the second has them filled in.
	named, err := p.build()
	if err != nil {
		return made, err
	}
	states, err := p.build("--embed-values")
	if err != nil {
		return made, err
	}
	if len(states) == 0 {
		return made, finding.Errorf(finding.Position{}, "it has no release in the environment %s",
			EnvironmentOf(run.Cluster)).
			WithFix("name one of " + strings.Join(OutlineOf(&run.Disk, file).Environments, ", ") +
				", under the cluster's environment or in HELMFILE_ENVIRONMENT")
	}
	reader := run.Absolute()
	for _, included := range OutlineOf(&run.Disk, file).Files {
		made.Files = append(made.Files, reader.DisplayPath(included))
	}
	for _, s := range states {
		for name := range yaml.Pairs(yaml.Get(s.root, "environments")) {
			made.Environments = append(made.Environments, name.Value)
		}
		for _, entry := range yaml.Elements(s.root, "environments", EnvironmentOf(run.Cluster), "values") {
			if path := source.Resolve(filepath.Dir(s.file), entry.Value); entry.Value != "" && run.Has(path) {
				made.Files = append(made.Files, reader.DisplayPath(path))
			}
		}
	}
	r := releases{run: reader, states: states, named: named, sensitive: p.tree.takesSecrets}
	r.step = &kube.Step{Kind: Kind, Position: finding.Position{File: file}, Files: made.Files}
	made.Findings = p.warnOfLacking()
	made.Deployers, err = r.deployers()
	return made, err
}

// EnvironmentOf returns the one in which a cluster's helmfiles run. For a declared cluster, the config says it all.
func EnvironmentOf(cluster kube.Cluster) string {
	if cluster.Position.File != "" {
		return cmp.Or(cluster.Environment, "default")
	}
	return cmp.Or(cluster.Environment, os.Getenv("HELMFILE_ENVIRONMENT"), "default")
}
