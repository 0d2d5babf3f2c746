package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Pods holds what is read of an object that runs pods, or might.
type Pods struct {
	// Replicas is nil when spec.replicas is not set.
	Replicas *int
	// WorkloadRef is the workload whose template a Rollout borrows.
	WorkloadRef *finding.Ref
	// Parallelism is how many pods a Job, or each run of a CronJob, has at once. It is zero for other kinds.
	Parallelism int
	// BlueGreen is true for a Rollout with that strategy.
	BlueGreen bool
	// Surges is true if a rollout starts a new pod before it ends an old one.
	Surges bool
	// Strays has our annotations at any other place than the object's own.
	Strays []Stray
	// selector is nil when spec.selector is not set, or is no label selector.
	selector *metav1.LabelSelector
	// A custom kind's template is named by a config that may come later in
	// the input, so everything that looks like one is kept.
	templates []Template
	// ownResources has the spec.resources of a custom kind.
	ownResources *Container
}

// Template returns the pod template at a dotted path, or nil.
func (p *Pods) Template(path string) *Template {
	for i := range p.templates {
		if p.templates[i].Path == path {
			return &p.templates[i]
		}
	}
	return nil
}

// Containers returns those of every template, so that a builder can correct them.
func (p *Pods) Containers() (all []*Container) {
	for _, template := range p.templates {
		for i := range template.Containers {
			all = append(all, &template.Containers[i])
		}
	}
	return all
}

// Template holds what is read of a pod template.
type Template struct {
	Labels         map[string]string
	Annotations    map[string]string
	Containers     []Container
	InitContainers []Container
	// HasPodResources is true when resources are set for the pod as a whole.
	HasPodResources bool
	// Path is where it stands in its object, with dots between the keys.
	Path string
	// heaps has what may fix the size of a container's heap. Graph.Heap resolves them.
	heaps []heapSource
}

// HasPlaceholder reports whether a request or a limit is something other than a quantity, such as Flux's ${MEMORY}.
func (t *Template) HasPlaceholder() bool {
	return slices.ContainsFunc(slices.Concat(t.Containers, t.InitContainers), func(c Container) bool {
		return slices.ContainsFunc(Resources, func(name corev1.ResourceName) bool {
			return c.Requests.IsPlaceholder(name) || c.Limits.IsPlaceholder(name)
		})
	})
}

// AllContainers returns the regular containers, and then the init containers.
func (t *Template) AllContainers() (all []*Container) {
	for _, list := range [][]Container{t.Containers, t.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// Container returns the regular container of that name, or nil. The template may be nil.
func (t *Template) Container(name string) *Container {
	if t != nil {
		for i := range t.Containers {
			if t.Containers[i].Name == name {
				return &t.Containers[i]
			}
		}
	}
	return nil
}

func readPods(groupKind schema.GroupKind, root *yaml.Node) *Pods {
	kind, builtin := BuiltinKind(groupKind)
	if !builtin && !IsCustom(groupKind) {
		return nil
	}
	p := &Pods{
		Replicas: readInt(root, "spec", "replicas"),
		selector: readSelector(groupKind, yaml.Get(root, "spec", "selector")),
	}
	p.Strays = findStrays(nil, root, make([]string, 0, 16))
	if !builtin {
		p.findTemplates(root, nil)
		p.ownResources = readOwnResources(yaml.Get(root, "spec"))
		return p
	}
	if n := yaml.Get(root, strings.Split(kind.PodTemplate, ".")...); yaml.IsMap(n) {
		p.templates = []Template{readTemplate(n, kind.PodTemplate)}
	}
	switch spec := yaml.Get(root, "spec"); groupKind {
	case DeploymentKind:
		strategy := yaml.Get(spec, "strategy")
		p.Surges = yaml.Text(strategy, "type") != "Recreate" && surges(yaml.Get(strategy, "rollingUpdate"), "25%")
	case DaemonSetKind:
		p.Surges = surges(yaml.Get(spec, "updateStrategy", "rollingUpdate"), "0")
	case RolloutKind:
		p.Surges = surges(yaml.Get(spec, "strategy", "canary"), "25%")
		if ref := yaml.Get(spec, "workloadRef"); yaml.IsMap(ref) {
			p.WorkloadRef = new(readRef(ref))
		}
		p.BlueGreen = yaml.IsMap(yaml.Get(spec, "strategy", "blueGreen"))
	case JobKind:
		p.Parallelism = readParallelism(spec)
	case CronJobKind:
		p.Parallelism = readParallelism(yaml.Get(spec, "jobTemplate", "spec"))
	}
	return p
}

func surges(strategy *yaml.Node, byDefault string) bool {
	return strings.TrimSuffix(cmp.Or(yaml.Text(strategy, "maxSurge"), byDefault), "%") != "0"
}

func readParallelism(job *yaml.Node) int {
	parallelism := ptr.Deref(readInt(job, "parallelism"), 1)
	return min(parallelism, ptr.Deref(readInt(job, "completions"), parallelism))
}

// IsCustom reports whether a kind can come from a CustomResourceDefinition, whose group must have a dot.
func IsCustom(groupKind schema.GroupKind) bool { return strings.Contains(groupKind.Group, ".") }

func (p *Pods) findTemplates(n *yaml.Node, path []string) {
	if yaml.Elements(n, "spec", "containers") != nil {
		p.templates = append(p.templates, readTemplate(n, strings.Join(path, ".")))
	}
	for key, value := range yaml.Pairs(n) {
		if yaml.IsMap(value) {
			p.findTemplates(value, append(path, key.Value))
		}
	}
}

func readTemplate(n *yaml.Node, path string) Template {
	spec := yaml.Get(n, "spec")
	podResources := yaml.Get(spec, "resources")
	return Template{
		Labels:          stringMap(yaml.Get(n, "metadata", "labels")),
		Annotations:     stringMap(yaml.Get(n, "metadata", "annotations")),
		Containers:      readContainers(yaml.Elements(spec, "containers")),
		InitContainers:  readContainers(yaml.Elements(spec, "initContainers")),
		HasPodResources: yaml.IsMap(podResources) && len(podResources.Content) > 0,
		Path:            path,
		heaps:           readHeapSources(spec),
	}
}

// Clone returns a copy with containers of its own.
func (t *Template) Clone() *Template {
	own := *t
	own.Containers = slices.Clone(t.Containers)
	own.InitContainers = slices.Clone(t.InitContainers)
	return &own
}
