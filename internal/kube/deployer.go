package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The kinds whose controllers deploy other objects.
var (
	FluxKustomizationKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmReleaseKind       = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	FluxInstanceKind      = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "FluxInstance"}
	ResourceSetKind       = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
	ApplicationKind       = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSetKind    = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	// HelmfileReleaseKind is no cluster's. It stands for an entry of a helmfile's releases.
	HelmfileReleaseKind = schema.GroupKind{Group: "helmfile", Kind: "Release"}
)

// otherDeployers are those of k3s, Fleet, Crossplane and Carvel.
// They are never expanded, only reported as hiding workloads.
var otherDeployers = []schema.GroupKind{
	{Group: "helm.cattle.io", Kind: "HelmChart"},
	{Group: "fleet.cattle.io", Kind: "GitRepo"},
	{Group: "helm.crossplane.io", Kind: "Release"},
	{Group: "kappctrl.k14s.io", Kind: "App"},
}

// Deploys holds what is read of a deployer: an object that has a controller deploy others.
type Deploys struct {
	// Namespace is where its workloads go. It is empty if they may go anywhere.
	Namespace string
	// PassesAnnotations is true if its spec has one of our annotations, as in a chart's values.
	PassesAnnotations bool
	// Suspended is true if its controller leaves it alone.
	Suspended bool
	// Followed is true once the loader has expanded it, or has said why it cannot.
	Followed bool
}

func readDeploys(o *Object, spec *yaml.Node) *Deploys {
	d := &Deploys{
		Suspended: yaml.Text(spec, "suspend") == "true" ||
			o.Annotations["argocd.argoproj.io/skip-reconcile"] == "true" ||
			o.Annotations["fluxcd.controlplane.io/reconcile"] == "disabled",
	}
	switch o.GroupKind() {
	case HelmReleaseKind:
		d.Namespace = cmp.Or(yaml.Text(spec, "targetNamespace"), o.Namespace)
	case FluxKustomizationKind:
		d.Namespace = yaml.Text(spec, "targetNamespace")
	case FluxInstanceKind:
		if !yaml.IsMap(yaml.Get(spec, "sync")) {
			return nil
		}
	case ResourceSetKind, ApplicationKind, ApplicationSetKind, HelmfileReleaseKind:
	default:
		if !slices.Contains(otherDeployers, o.GroupKind()) {
			return nil
		}
	}
	for n := range yaml.Walk(spec) {
		d.PassesAnnotations = d.PassesAnnotations || strings.Contains(n.Value, keys.Profile)
	}
	return d
}

// Deployers returns the deployers that led to an object, the nearest first. Only an expanded object has any.
func (o *Object) Deployers() (deployers []*Object) {
	for step := range o.Chain() {
		if step.Deployer != nil {
			deployers = append(deployers, step.Deployer)
		}
	}
	return deployers
}

// AddMetadata lays labels and annotations over the object's, as a controller does on deploying it.
func (o *Object) AddMetadata(labels, annotations map[string]string) {
	o.Labels = mergeInto(o.Labels, labels)
	o.Annotations = mergeInto(o.Annotations, annotations)
}

func mergeInto(own, more map[string]string) map[string]string {
	if own == nil {
		return maps.Clone(more)
	}
	maps.Copy(own, more)
	return own
}

// PlaceIn gives an object that has no namespace the one that it is deployed to.
func (o *Object) PlaceIn(namespace string) {
	if o.GroupKind() != NamespaceKind {
		o.Namespace = cmp.Or(o.Namespace, namespace)
	}
}

// Chooser returns the object itself or its nearest deployer that is annotated with a profile, and that profile.
// It returns nil if none is.
func (o *Object) Chooser(annotation string) (chooser *Object, profile string) {
	for _, from := range append([]*Object{o}, o.Deployers()...) {
		if _, profile := from.OptIn(annotation); profile != "" {
			return from, profile
		}
	}
	return nil, ""
}
