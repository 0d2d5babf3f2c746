package checks

import (
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

var nameCollision = Check{
	Name:    "name-collision",
	Default: finding.Error,
	When: "Two VPAs in a namespace would share a name, or their checkpoints would. " +
		"Between two hand-written ones it is a warning.",
	Why: "Of two objects with one name, only the last is applied. A checkpoint is named `<vpa>-<container>`, " +
		"so VPA `web` with container `api-log` and VPA `web-api` with container `log` overwrite each other's history.",
	Fix: "Put `.Kind` or `.WorkloadName` into `nameTemplate`, or set `vpagen.dev/name` on one workload.",
	run: func(p *pass) {
		names, checkpoints := make(nameOwners, len(p.vpas)), make(nameOwners, len(p.vpas))
		for _, o := range p.Kept {
			if o.IsManagedVPA() {
				names.claim(p.Graph.Namespace(o), o.Name, o)
			}
		}
		for _, v := range p.vpas {
			if v.rendered == nil {
				claimHandWritten(p, v, names, checkpoints)
			}
		}
		for _, w := range p.Rendered {
			claimRendered(p, w, names, checkpoints)
		}
	},
}

const checkpointTaken = "the name of its checkpoint, %s, is taken by %s%s"

func claimHandWritten(p *pass, v *vpa, names, checkpoints nameOwners) {
	namespace := p.Graph.Namespace(v.subject)
	if other := names.claim(namespace, v.name, v.subject); other != nil && other.VPA.Target != v.subject.VPA.Target {
		p.reportVPA(v, "rename one of them",
			"its name is taken by a VPA for %s%s", other.VPA.Target, locationOf(other)).causedBy(other)
	}
	// Claiming a checkpoint can fail a rendered VPA, so it is done only where rendering knows this VPA's workload too.
	if v.workload == nil || !v.workload.KnownKind || !slices.Contains(v.workload.VPAs, v.subject) {
		return
	}
	for _, container := range containersOf(v.workload) {
		checkpoint := v.name + "-" + container.Name
		if other := checkpoints.claim(namespace, checkpoint, v.subject); other != nil && other.Name != v.name {
			p.reportVPA(v, "rename one of them", checkpointTaken, checkpoint, other.Ref, locationOf(other)).
				causedBy(other)
		}
	}
}

func claimRendered(p *pass, w *Workload, names, checkpoints nameOwners) {
	const fix = "change nameTemplate, or set vpagen.dev/name on one of them"
	namespace, name := p.Graph.Namespace(w.Object), w.Rendered.Name
	if other := names.claim(namespace, name, w.Object); other != nil {
		if other.Ref == w.Ref {
			p.report(w.Object, "remove one, or render the two apart",
				"it is in the input twice%s, and both would get VPA %s", locationOf(other), name).causedBy(other)
		} else {
			p.report(w.Object, fix,
				"the name of its VPA, %s, is taken by %s%s", name, other.Ref, locationOf(other)).causedBy(other)
		}
		return
	}
	for _, container := range containersOf(w.Workload) {
		if policy.IsOff(policy.For(&w.Rendered.Spec, container.Name)) {
			continue
		}
		checkpoint := name + "-" + container.Name
		if other := checkpoints.claim(namespace, checkpoint, w.Object); other != nil && other != w.Object {
			p.report(w.Object, fix, checkpointTaken, checkpoint, other.Ref, locationOf(other)).causedBy(other)
		}
	}
}

// nameOwners holds the object that first claimed each namespace and name.
type nameOwners map[kube.Key]*kube.Object

// claim takes a name, or returns the object that has it already.
func (c nameOwners) claim(namespace, name string, by *kube.Object) (earlier *kube.Object) {
	key := kube.Key{Namespace: namespace, Name: name}
	if c[key] == nil {
		c[key] = by
		return nil
	}
	return c[key]
}
