// Package argocd builds what Argo CD's Applications and ApplicationSets deploy, from the working
// tree and with no cluster. It also reads what Argo CD tells a config management plugin.
package argocd

import (
	"cmp"
	"io/fs"
	"path"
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

// Builder follows Argo CD's deployers.
type Builder struct {
	Kustomize kustomize.Builder
	Helm      *helm.Renderer
}

// Plan implements source.Builder.
func (b Builder) Plan(run *source.Run, req *source.Request) *source.Build {
	if req.Item == nil {
		return nil
	}
	switch req.Item.GroupKind() {
	case kube.ApplicationKind:
		to := yaml.Get(req.Item.Tree(), "spec", "destination")
		req.Step.Cluster = run.Destination(kube.Registration{Name: yaml.Text(to, "name"),
			Server: yaml.Text(to, "server")})
		app := &application{Builder: b, run: run.To(req.Step.Cluster), Request: req}
		return &source.Build{Fields: Fields, Make: app.build}
	case kube.ApplicationSetKind:
		return &source.Build{Fields: Fields, Make: func() (source.Output, error) { return buildSet(run, req) }}
	}
	return nil
}

// top returns the Canonical folder with a repository's files. Like Argo CD, it takes the submodules too.
func (l location) top(run *source.Run) (string, error) {
	if l.isArtifact() {
		return run.Artifact(l.artifact())
	}
	return run.Repository(source.Revision{
		URL: l.RepoURL, Ref: string(l.TargetRevision), TagPrefix: l.TagPrefix, Submodules: true,
	})
}

// isArtifact is true for an OCI source, whose chart Argo CD ignores.
func (l location) isArtifact() bool { return strings.HasPrefix(l.RepoURL, "oci://") }

func (l location) artifact() source.Artifact {
	folder, name := path.Split(strings.TrimSuffix(l.RepoURL, "/"))
	chart := helm.Chart{Repository: folder, Name: name, Version: string(l.TargetRevision), Host: helm.ByArgoCD}
	return chart.InRegistry()
}

// DeployedRef implements source.Bootstrapper. It is the revision of the root apps, which deploy Applications from the
// checkout, if they agree.
func (Builder) DeployedRef(run *source.Run, roots []*manifest.Item) (ref string) {
	for _, item := range roots {
		if item.GroupKind() != kube.ApplicationKind {
			continue
		}
		spec := yaml.Get(item.Tree(), "spec")
		for _, from := range append(slices.Clone(yaml.Elements(spec, "sources")), yaml.Get(spec, "source")) {
			folder := yaml.Text(from, "path")
			if folder == "" || !run.IsOwn(yaml.Text(from, "repoURL")) ||
				!holdsApplications(run, filepath.Join(run.Checkout(""), folder)) {
				continue
			}
			own := cmp.Or(yaml.Text(from, "targetRevision"), "HEAD")
			if ref != "" && ref != own {
				return ""
			}
			ref = own
		}
	}
	return ref
}

var applicationKind = regexp.MustCompile(`kind"?: *["']?Application(Set)?\b`)

func holdsApplications(run *source.Run, folder string) bool {
	found, _ := source.Once(run, "applications "+folder, func() (found bool, _ error) {
		err := run.Walk(folder, func(name string, _ fs.DirEntry) bool {
			if !found && source.IsManifestName(name) {
				data, _ := run.ReadFile(filepath.Join(folder, name))
				found = applicationKind.Match(data)
			}
			return !found
		})
		return found, err
	})
	return found
}
