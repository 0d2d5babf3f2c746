package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A runningPod is what is kept of one.
type runningPod struct {
	// owner is a Deployment or a Rollout in place of their ReplicaSet, since those are seldom read.
	owner       finding.Ref
	cpu, memory int64
	name, uid   string
	created     time.Time
	requests    evidence.Requests
	// orphan is the pod itself if it has no owner.
	orphan *kube.Object
}

// readRunning returns nil for a pod that does not run, or that is a node's own.
func readRunning(pod *kube.Object, root *yaml.Node) *runningPod {
	p := &runningPod{
		owner: *cmp.Or(pod.Controller, &pod.Ref), name: pod.Name, uid: yaml.Text(root, "metadata", "uid"),
		created: readTime(root, "metadata", "creationTimestamp"), requests: evidence.Requests{},
	}
	if yaml.Text(root, "status", "phase") != "Running" || kube.GroupKindOf(p.owner) == kube.NodeKind {
		return nil
	}
	for label, maker := range map[string]finding.Ref{
		"pod-template-hash":          {APIVersion: "apps/v1", Kind: "Deployment"},
		"rollouts-pod-template-hash": {APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout"},
	} {
		name, found := strings.CutSuffix(p.owner.Name, "-"+pod.Labels[label])
		if found && p.owner.Kind == "ReplicaSet" {
			p.owner, p.owner.Name = maker, name
		}
	}
	p.owner.Namespace = pod.Namespace
	if pod.Controller == nil {
		p.orphan = pod
	}
	sidecars := slices.DeleteFunc(slices.Clone(yaml.Elements(root, "spec", "initContainers")), func(c *yaml.Node) bool {
		return yaml.Text(c, "restartPolicy") != "Always"
	})
	for _, c := range slices.Concat(yaml.Elements(root, "spec", "containers"), sidecars) {
		requests, _ := readAmounts(yaml.Get(c, "resources", "requests")) // the API server has accepted them
		cpu := evidence.Units(corev1.ResourceCPU, *requests.Cpu())
		memory := evidence.Units(corev1.ResourceMemory, *requests.Memory())
		p.cpu, p.memory = p.cpu+cpu, p.memory+memory
		p.requests[yaml.Text(c, "name")] = map[corev1.ResourceName]int64{corev1.ResourceCPU: cpu,
			corev1.ResourceMemory: memory}
	}
	own, _ := readAmounts(yaml.Get(root, "spec", "resources", "requests"))
	p.cpu = max(p.cpu, evidence.Units(corev1.ResourceCPU, *own.Cpu()))
	p.memory = max(p.memory, evidence.Units(corev1.ResourceMemory, *own.Memory()))
	return p
}

// PodOwners returns an owner of running pods for each kind of those.
func (r *Reading) PodOwners() (owners []finding.Ref) {
	for _, p := range r.running {
		if p.owner.Kind != kube.PodKind.Kind {
			owners = append(owners, p.owner)
		}
	}
	kind := func(ref finding.Ref) string { return kube.GroupKindOf(ref).String() }
	slices.SortFunc(owners, func(a, b finding.Ref) int { return cmp.Compare(kind(a), kind(b)) })
	return slices.CompactFunc(owners, func(a, b finding.Ref) bool { return kind(a) == kind(b) })
}
