package fleet

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
	"github.com/vpagen/vpagen/internal/source/flux"
	"github.com/vpagen/vpagen/internal/source/helm"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Deployer returns the Kustomization or the Application that applies a cluster's output last, as a VPA needs its
// namespace. It returns nil if neither Flux nor Argo CD deploys to the cluster.
func (b Build) Deployer(top string) *yaml.Node {
	folder, _ := filepath.Rel(top, filepath.Dir(source.Canonical(b.Cluster.Output))) // both are absolute
	involved := map[*kube.Object]bool{}
	for _, o := range slices.Concat(b.Input.Objects(), b.Input.LeadTo(b.Cluster.Name)) {
		for _, deployer := range append(o.Deployers(), o) {
			involved[deployer] = true
		}
	}
	// The deployers of a part away from home are themselves at home.
	var items []*manifest.Item
	for _, item := range b.Input.Whole().Items() {
		if item.Deploys != nil && involved[item.Object] {
			items = append(items, item)
		}
	}
	if i := slices.IndexFunc(items, func(item *manifest.Item) bool { return IsArgoCD(item.Object) }); i >= 0 {
		return b.application(top, filepath.ToSlash(folder), items[i:])
	}
	if slices.ContainsFunc(items, func(item *manifest.Item) bool {
		return item.GroupKind() == kube.FluxKustomizationKind
	}) {
		return b.kustomization(top, filepath.ToSlash(folder), items)
	}
	return nil
}

// set puts a text at a dotted path, unless it is empty.
func set(root *yaml.Node, path, text string) {
	if text != "" {
		helm.SetPath(root, path, yaml.String(text))
	}
}

func (b Build) objectName() string {
	return "vpas-" + strings.ToLower(strings.ReplaceAll(b.Cluster.Name, "_", "-"))
}

func (b Build) kustomization(top, folder string, items []*manifest.Item) *yaml.Node {
	isEntry := func(item *manifest.Item) bool { return flux.Entry(top, item) != "" }
	rank := func(item *manifest.Item) int {
		from := yaml.Get(item.Tree(), "spec", "sourceRef")
		isBootstrap := yaml.Text(from, "name") == "flux-system"
		isGit := yaml.Text(from, "kind") == "GitRepository"
		if item.GroupKind() != kube.FluxKustomizationKind {
			return math.MaxInt
		}
		return slices.Index([]bool{isEntry(item), isBootstrap, isGit, true}, true)
	}
	model := slices.MinFunc(items, func(a, b *manifest.Item) int { return cmp.Compare(rank(a), rank(b)) })
	spec, namespace := yaml.Get(model.Tree(), "spec"), cmp.Or(model.Namespace, "flux-system")
	root, _ := yaml.ParseOne("", []byte(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {}
spec:
  interval: 10m
  retryInterval: 1m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}`))
	set(root, "metadata.name", b.objectName())
	set(root, "metadata.namespace", namespace)
	set(root, "spec.path", "./"+folder)
	if yaml.Text(spec, "sourceRef", "kind") != "ExternalArtifact" {
		for _, key := range []string{"kind", "name", "namespace"} {
			set(root, "spec.sourceRef."+key, yaml.Text(spec, "sourceRef", key))
		}
	}
	set(root, "spec.serviceAccountName", yaml.Text(spec, "serviceAccountName"))
	for _, item := range items {
		if config := yaml.Get(item.Tree(), "spec", "kubeConfig"); config != nil && b.isAway() {
			yaml.Set(yaml.Get(root, "spec"), "kubeConfig", config)
			set(root, "metadata.namespace", item.Namespace)
		}
	}
	if waits := b.namespaceMakers(items, isEntry); len(waits) > 0 {
		list := yaml.Sequence(waits...)
		list.Style = yaml.FlowStyle
		yaml.Set(yaml.Get(root, "spec"), "dependsOn", list)
	}
	return root
}

func (b Build) isAway() bool { return len(b.Input.LeadTo(b.Cluster.Name)) > 0 }

// namespaceMakers returns references to the Kustomizations that make the namespaces of workloads.
func (b Build) namespaceMakers(items []*manifest.Item, isEntry func(*manifest.Item) bool) (references []*yaml.Node) {
	inUse, makers := map[string]bool{}, map[*kube.Object]bool{}
	for _, o := range Workloads(b.Input) {
		inUse[o.Namespace] = true
	}
	for _, o := range b.Input.Objects() {
		if deployers := o.Deployers(); o.GroupKind() == kube.NamespaceKind && inUse[o.Name] && len(deployers) > 0 {
			makers[deployers[0]], inUse[o.Name] = true, false
		}
	}
	for _, item := range items {
		if makers[item.Object] && item.GroupKind() == kube.FluxKustomizationKind && !isEntry(item) &&
			!item.Deploys.Suspended {
			reference := yaml.Map()
			set(reference, "name", item.Name)
			if item.Namespace != "flux-system" {
				set(reference, "namespace", item.Namespace)
			}
			references = append(references, reference)
		}
	}
	return references
}

func (b Build) application(top, folder string, items []*manifest.Item) *yaml.Node {
	root, _ := yaml.ParseOne("", []byte(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: vpas, namespace: argocd}
spec:
  project: default
  source: {repoURL: URL-OF-THIS-REPOSITORY, targetRevision: HEAD}
  destination: {}
  syncPolicy:
    automated: {prune: true}
    retry: {limit: -1}`))
	set(root, "metadata.name", b.objectName())
	set(root, "spec.source.path", folder)
	switch registration := b.Cluster.ArgoCD; {
	case !b.isAway():
		set(root, "spec.destination.server", kube.InClusterServer)
	case registration.Server != "":
		set(root, "spec.destination.server", registration.Server)
	default:
		set(root, "spec.destination.name", cmp.Or(registration.Name, b.Cluster.Name))
	}
	remotes := source.RemotesOf(top)
	for _, remote := range slices.Backward(remotes) {
		set(root, "spec.source.repoURL", source.WithoutLogin(remote))
	}
	for _, item := range slices.Backward(items) {
		spec := yaml.Get(item.Tree(), "spec")
		url := yaml.Text(spec, "source", "repoURL")
		if slices.ContainsFunc(remotes, func(remote string) bool { return source.SameRepository(remote, url) }) {
			set(root, "spec.source.repoURL", source.WithoutLogin(url))
			set(root, "spec.source.targetRevision", yaml.Text(spec, "source", "targetRevision"))
			set(root, "spec.project", yaml.Text(spec, "project"))
			set(root, "metadata.namespace", yaml.Text(item.Tree(), "metadata", "namespace"))
		}
	}
	return root
}
