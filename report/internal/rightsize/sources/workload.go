package sources

import (
	"maps"
	"path/filepath"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/source"
)

// Workload is an object of the sources that has containers to size.
type Workload struct {
	*kube.Workload
	Load *Load
	// Root is the folder or the file that the chain to it starts from.
	Root   string
	Config *profiles.Config
	// Build is nil for a plain file, and Release for what no chart makes.
	Build   *source.Output
	Release *source.Release
	// Deployer is the HelmRelease or the Application that renders its chart, if any.
	Deployer *manifest.Item
}

func (l *Load) findWorkloads(kinds kube.CustomKinds) {
	builds := map[*kube.Object]*source.Output{}
	releases := map[*kube.Chart]*source.Release{}
	for i, build := range l.Input.Builds {
		maps.Copy(releases, build.Releases)
		for _, o := range manifest.Objects(build.Documents) {
			builds[o] = &l.Input.Builds[i]
		}
	}
	items := map[*kube.Object]*manifest.Item{}
	for _, item := range l.Input.Items() {
		items[item.Object] = item
	}
	l.Graph = kube.NewGraph(l.Input.Objects(), kinds, "").Link()
	configs := map[string]*profiles.Config{}
	for _, w := range l.Graph.Workloads {
		if !isSizable(w) {
			continue
		}
		found := &Workload{Workload: w, Load: l, Root: rootOf(w.Object), Build: builds[w.Object]}
		if configs[found.Root] == nil {
			configs[found.Root] = l.configFor(found.Root)
		}
		found.Config = configs[found.Root]
		if w.IsFromChart() {
			found.Release = releases[w.Origin.Chart]
			found.Deployer = items[w.Origin.Step.Deployer]
		}
		l.Workloads = append(l.Workloads, found)
	}
}

func isSizable(w *kube.Workload) bool {
	if w.Name == "" || w.Deploys != nil || w.IsLocalConfig() || w.TemplateSource != nil {
		return false
	}
	return hasContainers(w) || mayBeOperated(w)
}

// hasContainers is false for a Rollout whose template has labels alone.
func hasContainers(w *kube.Workload) bool {
	templates := w.PossibleTemplates()
	return len(templates) > 0 && len(templates[0].Containers) > 0
}

// mayBeOperated reports whether an operator may run pods for a custom resource. That holds for any in a chart,
// since a chart may leave spec.resources out until it has a value.
func mayBeOperated(w *kube.Workload) bool {
	return !w.KnownKind && (w.Pods.HasOwnResources() || w.IsFromChart())
}

// LacksTemplate reports whether it has no pod template, so that only a VPA on it shows that it runs pods.
func (w *Workload) LacksTemplate() bool { return !hasContainers(w.Workload) }

// Templates returns the pod templates that could hold some containers. It returns at least one.
func (w *Workload) Templates(containers ...string) []*kube.Template {
	if w.LacksTemplate() {
		return []*kube.Template{w.Pods.OwnResourcesTemplate(kube.MainContainer(w.Kind, containers))}
	}
	return w.PossibleTemplates(containers...)
}

// Label distinguishes workloads of one name: by the root, and by the cluster if a deployer names one.
func (w *Workload) Label() string {
	if cluster := w.ClusterName(); cluster != "" {
		return w.Root + " for " + source.WithoutLogin(cluster)
	}
	return w.Root
}

// WithRollouts returns the workload, and the Rollouts that run its template.
func (w *Workload) WithRollouts() []*kube.Workload {
	return append([]*kube.Workload{w.Workload}, w.Rollouts...)
}

// rootOf returns the folder or the file that the chain to an object starts from.
func rootOf(o *kube.Object) string {
	root := o.Position.File
	for step := range o.Chain() {
		root = step.Position.File
		if step.Deployer == nil && filepath.Ext(root) != ".tgz" {
			root = filepath.Dir(root)
		}
	}
	return root
}

// Identity distinguishes an object from all others of a load, and stays the same in a load of the edited files.
type Identity struct {
	root     string
	deployer finding.Ref
	ref      finding.Ref
}

// IdentityOf returns the identity of a built object.
func IdentityOf(o *kube.Object) Identity {
	id := Identity{root: rootOf(o), ref: o.Ref}
	if deployers := o.Deployers(); len(deployers) > 0 {
		id.deployer = deployers[0].Ref
	}
	return id
}

// SharesClusterWith reports whether an object of the same load seems to go to the workload's cluster.
// Two kustomizations are more often two overlays than two parts of one.
func (w *Workload) SharesClusterWith(o *kube.Object) bool {
	isOverlay := func(o *kube.Object) bool { return o.Origin != nil && len(o.Deployers()) == 0 }
	return !isOverlay(w.Object) || !isOverlay(o) || rootOf(o) == w.Root
}
