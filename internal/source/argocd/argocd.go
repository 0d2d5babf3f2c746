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
func (b Builder) Plan(run *source.Run, site *source.Site) *source.Build {
	if site.Item == nil {
		return nil
	}
	switch site.Item.GroupKind() {
	case kube.ApplicationKind:
		return &source.Build{Make: (&application{Builder: b, run: run, Site: site}).build}
	case kube.ApplicationSetKind:
		return &source.Build{Make: func() (source.Output, error) { return buildSet(run, site) }}
	}
	return nil
}

// repositoryAt returns the top of a repository that is here.
func repositoryAt(run *source.Run, url string) (string, error) {
	top, err := run.Repository(url)
	if top == "" && err == nil {
		err = source.OtherRepository(url)
	}
	return top, err
}
