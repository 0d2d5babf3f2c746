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
	When:    "Two VPAs in a namespace would share a name, or their checkpoints would. Between two hand-written ones it is a warning.",
	Why: "Of two objects with one name, only the last is applied. " +
		"A checkpoint is named `<vpa>-<container>`, so VPA `web` with container `api-log` and VPA `web-api` with container `log` overwrite each other's history.",
	Fix: "Put `.Kind` or `.WorkloadName` into `nameTemplate`, or set `vpagen.dev/name` on one workload.",
	Run: func(p *Pass) {
		names, checkpoints := claims{}, claims{}
		for _, o := range p.Kept {
			if o.IsManagedVPA() {
				names.take(p.Graph.Namespace(o), o.Name, o)
			}
		}
		for _, v := range p.vpas {
			if v.rendered == nil {
				claimHandWritten(p, v, names, checkpoints)
			}
		}
		for _, w := range p.Rendered {
			claimNames(p, w, names, checkpoints)
		}
	},
}

func claimHandWritten(p *Pass, v *vpa, names, checkpoints claims) {
	namespace := p.Graph.Namespace(v.subject)
	if other := names.take(namespace, v.name, v.subject); other != nil && other.VPA.Target != v.subject.VPA.Target {
		p.reportVPA(v, "rename one of them", "its name is taken by a VPA for %s%s", other.VPA.Target, whereIs(other)).because(other)
	}
	// A claim can fail a rendered VPA, so it is made only where rendering itself knows the VPA's workload.
	if v.workload == nil || !v.workload.KnownKind || !slices.Contains(v.workload.VPAs, v.subject) {
		return
	}
	for _, container := range containersOf(v.workload) {
		checkpoint := v.name + "-" + container.Name
		if other := checkpoints.take(namespace, checkpoint, v.subject); other != nil && other.Name != v.name {
			p.reportVPA(v, "rename one of them", "the name of its checkpoint, %s, is taken by %s%s", checkpoint, other.Ref, whereIs(other)).because(other)
		}
	}
}

func claimNames(p *Pass, w *Workload, names, checkpoints claims) {
	const fix = "change nameTemplate, or set vpagen.dev/name on one of them"
	namespace, name := p.Graph.Namespace(w.Object), w.Rendered.Name
	if other := names.take(namespace, name, w.Object); other != nil {
		if other.Ref == w.Ref {
			p.report(w.Object, "remove one, or render the two apart", "it is in the input twice%s, and both would get VPA %s", whereIs(other), name).because(other)
		} else {
			p.report(w.Object, fix, "the name of its VPA, %s, is taken by %s%s", name, other.Ref, whereIs(other)).because(other)
		}
		return
	}
	for _, container := range containersOf(w.Workload) {
		if policy.IsOff(policy.For(&w.Rendered.Spec, container.Name)) {
			continue
		}
		checkpoint := name + "-" + container.Name
		if other := checkpoints.take(namespace, checkpoint, w.Object); other != nil && other != w.Object {
			p.report(w.Object, fix, "the name of its checkpoint, %s, is taken by %s%s", checkpoint, other.Ref, whereIs(other)).because(other)
		}
	}
}

// claims holds who took each namespace and name first.
type claims map[kube.Key]*kube.Object

func (c claims) take(namespace, name string, by *kube.Object) (earlier *kube.Object) {
	key := kube.Key{Namespace: namespace, Name: name}
	if c[key] == nil {
		c[key] = by
		return nil
	}
	return c[key]
}

// whereIs returns " (file:line)" for another object that a message names.
func whereIs(o *kube.Object) string {
	if o.Position.File == "" {
		return ""
	}
	return " (" + o.Position.String() + ")"
}
