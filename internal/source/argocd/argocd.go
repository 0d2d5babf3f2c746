// Package argocd builds what Argo CD's Applications and ApplicationSets deploy, from the working
// tree and with no cluster. It also reads what Argo CD tells a config management plugin.
package argocd

import (
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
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
		return &source.Build{Make: (&application{Builder: b, run: run, Request: req}).build}
	case kube.ApplicationSetKind:
		return &source.Build{Make: func() (source.Output, error) { return buildSet(run, req) }}
	}
	return nil
}

// repositoryAt returns the top of a repository that is on disk, and a warning for any other.
func repositoryAt(run *source.Run, url string) (string, error) {
	top, err := run.Repository(url)
	if top == "" && err == nil {
		err = source.OtherRepository(url)
	}
	return top, err
}
