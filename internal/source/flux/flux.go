// Package flux builds what the objects of Flux and the Flux Operator deploy, from the working tree and with no cluster.
package flux

import (
	"cmp"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/source/kustomize"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Builder follows Flux's deployers.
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
	case kube.FluxKustomizationKind:
		build := &source.Build{Fields: Fields, Make: b.deployer(run, req).buildKustomization}
		for _, n := range yaml.Elements(req.Item.Tree(), "spec", "dependsOn") {
			build.After = append(build.After, kube.Key{
				GroupKind: kube.FluxKustomizationKind,
				Namespace: cmp.Or(yaml.Text(n, "namespace"), req.Namespace),
				Name:      yaml.Text(n, "name"),
			})
		}
		return build
	case kube.HelmReleaseKind:
		return &source.Build{Fields: Fields, Late: true, Make: b.deployer(run, req).buildRelease}
	case kube.ResourceSetKind:
		return &source.Build{Fields: Fields, Make: b.deployer(run, req).buildSet}
	case kube.FluxInstanceKind:
		return &source.Build{Fields: Fields, Make: b.deployer(run, req).buildInstance}
	}
	return nil
}

// A deployer is one of those objects that is being built.
type deployer struct {
	Builder
	run *source.Run
	*source.Request
}

// deployer takes the Secret or the ConfigMap of a kubeConfig for the name of a cluster.
func (b Builder) deployer(run *source.Run, req *source.Request) deployer {
	config := yaml.Get(req.Item.Tree(), "spec", "kubeConfig")
	if name := cmp.Or(yaml.Text(config, "secretRef", "name"), yaml.Text(config, "configMapRef", "name")); name != "" {
		req.Step.Cluster = run.Destination(kube.Registration{Name: name})
	}
	return deployer{Builder: b, run: run.To(req.Step.Cluster), Request: req}
}

// commonSpec has the fields that the kinds share.
type commonSpec struct {
	TargetNamespace string `json:"targetNamespace"`
	CommonMetadata  struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
}

// finish gives the objects what the controller adds on applying them.
func (d deployer) finish(made source.Output, spec commonSpec) {
	group := d.Item.Group()
	if d.Item.GroupKind() == kube.ResourceSetKind {
		group = "resourceset." + group
	}
	for _, o := range manifest.Objects(made.Documents) {
		o.AddMetadata(spec.CommonMetadata.Labels, spec.CommonMetadata.Annotations)
		o.AddMetadata(map[string]string{group + "/name": d.Item.Name, group + "/namespace": d.Namespace}, nil)
	}
}

// adopt gives objects that the deployer itself makes their origin.
func (d deployer) adopt(documents []*manifest.Document, spec commonSpec) source.Output {
	for _, o := range manifest.Objects(documents) {
		o.SetOrigin(&kube.Origin{Step: d.Step, Sensitive: d.Item.IsSensitive()})
	}
	made := source.Output{Documents: documents}
	d.finish(made, spec)
	return made
}
