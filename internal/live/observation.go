package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/evidence"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// Observation is what a workload's pods, and Prometheus, show of it.
type Observation struct {
	// Measured has Prometheus's evidence for each container that it has seen, injected ones too.
	Measured []evidence.Usage
	// Running has the requests of its pods. It is empty if none is in view.
	Running []evidence.Requests
	// Acting has the VPAs that change its pods, managed or not.
	Acting []*VPA
	// seen is how far back Prometheus has anything.
	seen time.Duration
}

// ErrOtherCluster is the error for a Prometheus that knows a cluster's workloads by their names, and not their pods.
var ErrOtherCluster = errors.New("this Prometheus watches another cluster")

// observe fills each workload's Observation.
func (r *Reading) observe(s *State, vpas map[*kube.Object]*VPA) error {
	pods := map[kube.Key][]*runningPod{}
	for _, p := range r.running {
		for _, owner := range s.ownersFrom(p.owner) {
			key := kube.KeyOf(p.owner.Namespace, owner)
			pods[key] = append(pods[key], p)
		}
	}
	confirmed, refuted := 0, 0
	for key, w := range s.workloads {
		for _, p := range pods[key] {
			w.Running = append(w.Running, p.requests)
		}
		var inScope []*VPA
		for _, o := range w.VPAs {
			if vpas[o].Acts {
				w.Acting = append(w.Acting, vpas[o])
			}
			if r.Scope.Unmanaged || o.IsManagedVPA() {
				inScope = append(inScope, vpas[o])
			}
		}
		if r.Record == nil {
			continue
		}
		observed := r.Record.Workloads[evidence.Owner{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name}]
		if observed == nil {
			continue
		}
		w.seen = r.Record.Seen
		isOwn, isCertain := r.isOfPods(observed, pods[key])
		switch {
		case !isCertain:
			isOwn = w.hasRequests(observed.Running)
		case isOwn:
			confirmed++
		default:
			refuted++
		}
		if w.Running == nil && isOwn {
			w.Running = observed.Running
		}
		for _, name := range slices.Sorted(maps.Keys(observed.Containers)) {
			u := observed.Containers[name].Usage(name)
			u.IsOfOtherPods, u.Health = !isOwn, u.Plus(r.healthOf(s.Graph, w.Workload, name))
			u.UnseenPod = r.unseenAmong(observed, pods[key])
			for _, v := range inScope {
				v.bound(&u)
			}
			w.Measured = append(w.Measured, u)
		}
	}
	if refuted > confirmed {
		return fmt.Errorf("%w than %s: of %d workloads that it knows by name, it has seen none of the pods that run; "+
			"check its URL and its selector, and the age of the dump", ErrOtherCluster, r.Cluster, refuted)
	}
	return nil
}

// untilScraped is how long a new pod may take to show in Prometheus.
const untilScraped = 10 * time.Minute

// unseenAmong returns the first name of a pod that should have samples and has none, or "".
func (r *Reading) unseenAmong(observed *evidence.Observed, pods []*runningPod) (name string) {
	for _, p := range pods {
		if !observed.Sampled[p.name] && r.Record.End.Sub(p.created) > untilScraped {
			name = min(cmp.Or(name, p.name), p.name)
		}
	}
	return name
}

// isOfPods reports whether Prometheus has seen one of the pods that run. A StatefulSet's have the same names in any
// cluster, so that only their UIDs make that certain.
func (r *Reading) isOfPods(observed *evidence.Observed, pods []*runningPod) (isOwn, isCertain bool) {
	hasNamesake := false
	for _, p := range pods {
		uids := observed.Pods[p.name]
		isComparable := p.uid != "" && !slices.Contains(uids, "")
		switch {
		case uids != nil && isComparable && slices.Contains(uids, p.uid),
			uids != nil && !isComparable && p.owner.Kind != "StatefulSet":
			return true, true
		case uids != nil && !isComparable:
			hasNamesake = true
		case r.Record.End.Sub(p.created) > untilScraped:
			isCertain = true
		}
	}
	return false, isCertain && !hasNamesake
}

// hasRequests reports whether some pods may be the workload's, by their sizes.
func (w *Workload) hasRequests(pods []evidence.Requests) bool {
	if len(pods) == 0 || w.Template == nil || len(w.Acting) > 0 {
		return true
	}
	return slices.ContainsFunc(pods, func(pod evidence.Requests) bool {
		for _, c := range w.Template.Containers {
			for _, name := range kube.Resources {
				// One that is not written may be a LimitRange's.
				request, _ := c.Request(name)
				if seen := pod[c.Name][name]; seen > 0 && !request.IsZero() && seen != evidence.Units(name, request) {
					return false
				}
			}
		}
		return true
	})
}

// bound lays the VPA's policy over other evidence: its bounds, and what it leaves out. A resource that is only left
// out for an HPA's sake stays.
func (v *VPA) bound(u *evidence.Usage) {
	p := policy.For(&v.typed.Spec, u.Container)
	for _, name := range kube.Resources {
		isNarrowed := kube.ScalerOn(v.Scalers, u.Container, name) != nil && !policy.IsOff(p)
		switch f := u.For(name); {
		case f == nil:
		case policy.Controls(p, name) || isNarrowed:
			least, most := evidence.Bounds(p, name)
			f.Least, f.Most = max(f.Least, least), min(f.Most, most)
		case name == corev1.ResourceCPU:
			u.CPU = nil
		default:
			u.Memory = nil
		}
	}
}
