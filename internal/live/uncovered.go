package live

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Uncovered is something that runs pods, and has no VPA.
type Uncovered struct {
	// Owner is the topmost that is in view, or a pod that has none.
	Owner finding.Ref
	// Targets are what a VPA can take: the owner, or else its workloads.
	Targets []finding.Ref
	Pods    int64
	// CPU, in millicores, and Memory, in Mi, are what all its pods request.
	CPU, Memory int64
}

// uncovered counts every VPA, managed or not. The result is by namespace and name.
func (r *Reading) uncovered(s *State, vpas map[*kube.Object]*VPA) []Uncovered {
	hasVPA := map[kube.Key]bool{}
	selecting := map[string][]*kube.Workload{}
	for _, v := range vpas {
		hasVPA[v.TargetKey()] = true
		if v.Workload != nil && v.Workload.Selector() != nil {
			selecting[v.Namespace] = append(selecting[v.Namespace], v.Workload.Workload)
		}
	}
	byOwner := map[kube.Key]Uncovered{}
	for _, p := range r.running {
		owners := s.ownersFrom(p.owner)
		isCovered := func(ref finding.Ref) bool { return hasVPA[kube.KeyOf(ref.Namespace, ref)] }
		// A controller adopts the orphans that it selects.
		adopts := func(w *kube.Workload) bool { return ownsPod(s.Graph, w, p.orphan) }
		if !r.Scope.covers(p.owner.Namespace) || slices.ContainsFunc(owners, isCovered) ||
			p.orphan != nil && slices.ContainsFunc(selecting[p.owner.Namespace], adopts) {
			continue
		}
		top := owners[len(owners)-1]
		u := byOwner[kube.KeyOf(top.Namespace, top)]
		u.Owner, u.Pods, u.CPU, u.Memory = top, u.Pods+1, u.CPU+p.cpu, u.Memory+p.memory
		if target := s.targetAmong(owners); target != nil && !slices.Contains(u.Targets, *target) {
			u.Targets = append(u.Targets, *target)
		}
		byOwner[kube.KeyOf(top.Namespace, top)] = u
	}
	byName := func(a, b finding.Ref) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}
	var all []Uncovered
	for _, u := range byOwner {
		slices.SortFunc(u.Targets, byName)
		all = append(all, u)
	}
	slices.SortFunc(all, func(a, b Uncovered) int { return byName(a.Owner, b.Owner) })
	return all
}

// scheduledTime ends the name of a CronJob's Job.
var scheduledTime = regexp.MustCompile(`-\d{8,}$`)

// ownersFrom returns an owner, and those above it as far as they are in view.
func (s *State) ownersFrom(first finding.Ref) []finding.Ref {
	owners := []finding.Ref{first}
	for {
		next := s.ownerOf(owners[len(owners)-1])
		if next == nil {
			return owners
		}
		above := *next
		above.Namespace = first.Namespace
		if slices.Contains(owners, above) {
			return owners
		}
		owners = append(owners, above)
	}
}

// ownerOf goes by a Job's name if Jobs were not read, as in most dumps.
func (s *State) ownerOf(ref finding.Ref) *finding.Ref {
	if w := s.Workload(kube.KeyOf(ref.Namespace, ref)); w != nil {
		return w.Controller
	}
	cronJob := finding.Ref{APIVersion: "batch/v1", Kind: "CronJob", Name: scheduledTime.ReplaceAllString(ref.Name, "")}
	if ref.Kind == "Job" && cronJob.Name != ref.Name {
		return &cronJob
	}
	return nil
}

// targetAmong returns the topmost owner that VPA is known to accept, unless that has opted out or is a hook.
func (s *State) targetAmong(owners []finding.Ref) *finding.Ref {
	for _, ref := range slices.Backward(owners) {
		_, isBuiltin := kube.BuiltinKind(kube.GroupKindOf(ref))
		definition := s.Graph.Definition(kube.GroupKindOf(ref))
		if !isBuiltin && (definition == nil || !definition.Scalable) {
			continue
		}
		w := s.Workload(kube.KeyOf(ref.Namespace, ref))
		if w != nil && (w.Annotations[keys.Profile] == keys.ProfileNone || w.WhyIneligible(nil) != "") {
			return nil
		}
		return &ref
	}
	return nil
}
