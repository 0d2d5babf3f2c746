package rightsize

import (
	"cmp"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/rightsize/decide"
)

// asDeployed holds a pod unless its cluster has its sizes. Otherwise Git is ahead, or this is another cluster.
// The exception is what a run left that was cut short: each figure is then the cluster's, or the new one.
func (p *planner) asDeployed(pod decide.Pod, t instance, containers []string, triggers []*trigger) decide.Pod {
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
	inGit := decide.SizesOf(written, pod.Ranges)
	inCluster := decide.SizesOf(deployed, pod.Ranges)
	isAhead := func(t *trigger) bool { return t.metric().Percent != pod.Scalings[t.index].Percent }
	pod.Template = written
	if slices.Equal(inGit, inCluster) && !slices.ContainsFunc(triggers, isAhead) {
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
		compare(inGit[i].Limit, o.From.Limit, o.To.Limit)
		if inGit[i] != o.From {
			difference = cmp.Or(difference, describeDifference(o, inGit[i]))
		}
	}
	for i, t := range triggers {
		written, target := t.metric().Percent, sizing.Targets[i]
		compare(written, target.Percent, target.To)
		if written != target.Percent {
			difference = cmp.Or(difference, describeTarget(target.Scaling, written))
		}
	}
	return difference, isPartWay && !isDone
}
