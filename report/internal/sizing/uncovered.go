package sizing

import (
	"cmp"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/live"
)

// Uncovered is the topmost owner of pods that run with no VPA.
type Uncovered struct {
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Pods      int64  `json:"pods"`
	// CPU and Memory are what all those pods request.
	CPU    int64 `json:"cpu"`
	Memory int64 `json:"memory"`
	// Targets are the entries of the config that would give them a VPA.
	Targets []Target `json:"targets"`
}

// Target is an entry of the config's targets.
type Target struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
}

// Ref returns a reference to the owner.
func (u Uncovered) Ref() finding.Ref {
	return finding.Ref{Kind: u.Kind, Namespace: u.Namespace, Name: u.Name}
}

func (r *Report) addUncovered(cluster string, all []live.Uncovered) {
	for _, u := range all {
		targets := []Target{}
		for _, t := range u.Targets {
			targets = append(targets, Target{t.APIVersion, t.Kind, t.Name, t.Namespace})
		}
		r.Uncovered = append(r.Uncovered,
			Uncovered{cluster, u.Owner.Namespace, u.Owner.Kind, u.Owner.Name, u.Pods, u.CPU, u.Memory, targets})
	}
	size := func(u Uncovered) int64 { return u.CPU*mebibytesPerMillicore + u.Memory }
	slices.SortStableFunc(r.Uncovered, func(a, b Uncovered) int { return cmp.Compare(size(b), size(a)) })
}
