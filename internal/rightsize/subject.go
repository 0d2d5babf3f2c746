package rightsize

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/live"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
	"github.com/vpagen/vpagen/internal/rightsize/locate"
)

// A subject is a workload of the checkout, during one plan.
type subject struct {
	*workload
	instances []instance
	triggers  []*trigger
	hold      decide.Reason
	// template is the one that is sized, as it is built. pod has it with what only a cluster shows.
	template *kube.Template
	pod      decide.Pod
	// alone has what it would get by itself, and sizing what it does get.
	alone  []decide.Outcome
	sizing decide.Sizing
}

func (s *subject) runners() (objects []*kube.Object) {
	for _, w := range append([]*kube.Workload{s.Workload.Workload}, s.Rollouts...) {
		objects = append(objects, w.Object)
	}
	return objects
}

// prepare makes the pod that package decide sees.
func (p *planner) prepare(s *subject, hasTwin bool) {
	var containers []string
	for _, t := range s.instances {
		if t.vpa != nil && containers == nil {
			containers = t.vpa.ContainerNames()
		}
	}
	templates := templatesOf(s.Workload.Workload, containers)
	name := s.String()
	s.template = templates[0]
	if hasTwin || !s.isAsked {
		name = s.label() + " (" + name + ")"
	}
	pod := newPod(name, p.withPatch(s), s.config, append(s.runners(), s.Deployers()...)...)
	pod.Asked, pod.Hold = s.isAsked, cmp.Or(pod.Hold, s.hold)
	switch {
	case len(containers) > 0 && len(templates) > 1:
		pod.Hold = decide.Reason{Code: decide.Unsupported, Detail: live.AmbiguousTemplates(templates)}
	case len(containers) > 0 && s.template.Containers[0].Name == "":
		detail := "its spec.resources could be for any of " + joinNames(containers) + "; edit it by hand"
		pod.Hold = decide.Reason{Code: decide.Unsupported, Detail: detail}
	}
	p.addScalers(s, &pod)
	addLiveScalers(&pod, s.instances)
	addHeaps(&pod, func(container string) kube.Heap { return s.graph.HeapIn(s.Object, s.template, container) })
	pod.Ranges = limitRanges(p.rulesInSources(s))
	for _, t := range s.instances {
		t.addTo(&pod, p.rules)
	}
	if cluster := p.clusterOf(s); len(s.instances) == 0 && cluster != "" {
		pod.Hold = cmp.Or(pod.Hold, decide.Reason{Code: decide.NoEvidence, Who: cluster})
	}
	for _, t := range s.instances {
		if !pod.Hold.IsSet() {
			pod = p.asDeployed(pod, t, containers, s.triggers)
		}
	}
	s.pod = pod
}

// clusterOf returns the one in view that has a name of a subject's, or "".
func (p *planner) clusterOf(s *subject) string {
	for _, state := range p.clusters {
		if slices.Contains(s.names, state.Cluster) {
			return state.Cluster
		}
	}
	return ""
}

func (p *planner) rulesInSources(s *subject) []*kube.Object {
	namespace := s.Namespace
	if len(s.instances) > 0 {
		namespace = s.instances[0].key.Namespace
	}
	return p.rules.in(s.graph, namespace)
}

func figuresOf(containers ...*kube.Container) iter.Seq[decide.Figure] {
	return func(yield func(decide.Figure) bool) {
		for _, c := range containers {
			for _, name := range kube.Resources {
				for _, section := range kube.Sections {
					if !yield(decide.Figure{Container: c.Name, Resource: name, Section: section}) {
						return
					}
				}
			}
		}
	}
}

func containerOf(template *kube.Template, name string) *kube.Container {
	all := template.AllContainers()
	return all[slices.IndexFunc(all, func(c *kube.Container) bool { return c.Name == name })]
}

func amountOf(template *kube.Template, f decide.Figure) string {
	return containerOf(template, f.Container).In(f.Section).Text(f.Resource)
}

func (s *subject) figure(f decide.Figure) locate.Figure {
	c := containerOf(s.template, f.Container)
	return locate.Figure{Workload: s.Workload, Sized: s.template, Container: c, Section: f.Section,
		Resource: f.Resource}
}

// figuresByPath returns its figures by their paths in its object. A subject that is nil has none.
func (s *subject) figuresByPath() map[string]decide.Figure {
	figures := map[string]decide.Figure{}
	if s != nil {
		for f := range figuresOf(s.template.AllContainers()...) {
			figures[strings.Join(s.figure(f).Path(), ".")] = f
		}
	}
	return figures
}
