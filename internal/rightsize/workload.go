package rightsize

import (
	"cmp"
	"maps"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
	"github.com/vpagen/vpagen/internal/source"
)

// A workload is one of a deployment.
type workload struct {
	*locate.Workload
	deployment *fleet.Deployment
	graph      *kube.Graph
	config     *profiles.Config
	// names has what evidence may call its cluster. isAsked is true if the user named it.
	names   []string
	isAsked bool
}

func (s *Sources) addRelease(w *locate.Workload, parts *chartParts) {
	w.Release, w.Deployer = parts.releases[w.Origin.Chart], parts.deployers[w.Origin.Step.Deployer]
	if w.Deployer != nil && w.Deployer.IsFromChart() {
		w.Parent = parts.releases[w.Deployer.Origin.Chart]
	}
	for _, layer := range cmp.Or(w.Release, &source.Release{}).Layers {
		s.mayCreate[layer.File] = s.mayCreate[layer.File] || layer.IsMissing
	}
}

type chartParts struct {
	releases  map[*kube.Chart]*source.Release
	deployers map[*kube.Object]*manifest.Item
}

func chartPartsOf(input *source.Input) *chartParts {
	parts := &chartParts{map[*kube.Chart]*source.Release{}, map[*kube.Object]*manifest.Item{}}
	for _, build := range input.Builds {
		maps.Copy(parts.releases, build.Releases)
	}
	for _, item := range input.Items() {
		if item.Deploys != nil {
			parts.deployers[item.Object] = item
		}
	}
	return parts
}

// isNotSizable lets a custom resource pass that an operator may run pods for. That holds for any in a chart, since
// a chart may leave spec.resources out until it has a value.
func isNotSizable(w *kube.Workload) bool {
	mayBeOperated := !w.KnownKind && (w.Pods.HasOwnResources() || w.IsFromChart())
	return w.Name == "" || w.Deploys != nil || w.IsLocalConfig() || w.TemplateSource != nil ||
		!hasContainers(w) && !mayBeOperated
}

// hasContainers is false for an operator's resource, and for a Rollout whose template has labels alone.
func hasContainers(w *kube.Workload) bool {
	templates := w.PossibleTemplates()
	return len(templates) > 0 && len(templates[0].Containers) > 0
}

// templatesOf returns the pod templates that could hold some containers. It returns at least one.
func templatesOf(w *kube.Workload, containers []string) []*kube.Template {
	if !hasContainers(w) {
		return []*kube.Template{w.Pods.OwnResourcesTemplate(kube.MainContainer(w.Kind, containers))}
	}
	return w.PossibleTemplates(containers...)
}

// label tells workloads of one name apart: by where their builds start, and by their clusters.
func (w *workload) label() string {
	root := source.RootFile(w.Object)
	if w.Origin != nil && len(w.Deployers()) == 0 && filepath.Ext(root) != ".tgz" ||
		filepath.Base(root) == "kustomization.yaml" {
		root = filepath.Dir(root)
	}
	if cluster := w.deployment.Cluster; cluster.Name != "" {
		return root + " for " + cluster.Name
	} else if len(cluster.Values) > 0 && !w.isAsked {
		return root + " with " + joinNames(cluster.Values)
	}
	return root
}
