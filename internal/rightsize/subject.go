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
	targets  []target
	triggers []*trigger
	hold     decide.Reason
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
	for _, t := range s.targets {
		if t.vpa != nil && containers == nil {
			containers = t.vpa.ContainerNames()
		}
	}
	templates := templatesOf(s.Workload.Workload, containers)
	name := s.String()
	if s.template = templates[0]; hasTwin || !s.isAsked {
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
	addLiveScalers(&pod, s.targets)
	addHeaps(&pod, func(container string) kube.Heap { return s.graph.HeapIn(s.Object, s.template, container) })
	pod.Ranges = limitRanges(p.rulesInSources(s))
	for _, t := range s.targets {
		t.addTo(&pod, p.rules)
	}
	if cluster := p.clusterOf(s); len(s.targets) == 0 && cluster != "" {
		pod.Hold = cmp.Or(pod.Hold, decide.Reason{Code: decide.NoEvidence, Who: cluster})
	}
	for _, t := range s.targets {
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
	if len(s.targets) > 0 {
		namespace = s.targets[0].key.Namespace
	}
	return p.rules.in(s.graph, namespace)
}

// asDeployed holds a pod unless its cluster has its sizes. Otherwise Git is ahead, or this is another cluster.
// The exception is what a run left that was cut short: each figure is then the cluster's, or the new one.
func (p *planner) asDeployed(pod decide.Pod, t target, containers []string, triggers []*trigger) decide.Pod {
	running := t.workload.Template
	if running == nil || len(running.Containers) == 0 {
		running = templatesOf(t.workload.Workload, containers)[0]
	}
	written, deployed := pod.Template.Clone(), pod.Template.Clone()
	for i, c := range written.AllContainers() {
		j := slices.IndexFunc(running.AllContainers(), func(other *kube.Container) bool { return other.Name == c.Name })
		if j < 0 {
			pod.Hold = decide.Reason{Code: decide.NotDeployed, Who: t.state.Cluster, Detail: "no container " + c.Name}
			return pod
		}
		*deployed.AllContainers()[i] = *running.AllContainers()[j]
		for f := range figuresOf(c) {
			if c.In(f.Section).IsPlaceholder(f.Resource) {
				c.In(f.Section).Set(f.Resource, running.AllContainers()[j].In(f.Section).Text(f.Resource))
			}
		}
	}
	inGit, inCluster := decide.SizesOf(written, pod.Ranges), decide.SizesOf(deployed, pod.Ranges)
	isAhead := func(t *trigger) bool { return t.metric().Percent != pod.Scalings[t.index].Percent }
	if pod.Template = written; slices.Equal(inGit, inCluster) && !slices.ContainsFunc(triggers, isAhead) {
		return pod
	}
	resumed := pod
	resumed.Template = deployed
	sizing := decide.Settle([]decide.Pod{resumed}, nil, p.Options.Options)[0]
	difference, isPartWay := compareWithGit(sizing, inGit, triggers)
	if isPartWay && p.Patch == "" && len(pod.Runs) == 1 {
		return resumed
	}
	pod.Hold = decide.Reason{Code: decide.NotDeployed, Who: t.state.Cluster, Detail: difference}
	return pod
}

// compareWithGit returns the first figure that Git has otherwise than the cluster. isPartWay is true if Git has a part
// of the sizing, and nothing else.
func compareWithGit(
	sizing decide.Sizing, inGit []decide.Size, triggers []*trigger) (difference string, isPartWay bool,
) {
	isPartWay, isDone := true, true
	compare := func(written, from, to int64) {
		isPartWay, isDone = isPartWay && (written == from || written == to), isDone && written == to
	}
	for i, o := range sizing.Outcomes {
		compare(inGit[i].Request, o.From.Request, o.To.Request)
		if compare(inGit[i].Limit, o.From.Limit, o.To.Limit); inGit[i] != o.From {
			difference = cmp.Or(difference, describeDifference(o, inGit[i]))
		}
	}
	for i, t := range triggers {
		written, target := t.metric().Percent, sizing.Targets[i]
		if compare(written, target.Percent, target.To); written != target.Percent {
			difference = cmp.Or(difference, describeTarget(target.Scaling, written))
		}
	}
	return difference, isPartWay && !isDone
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
