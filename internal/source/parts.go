package source

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
)

// Parts takes an input apart by the names of the clusters that it deploys to, with "" for home. A part has no
// Documents. One away from home also has:
//
//   - the failures at home, since any of those deployers may have led to it
//   - all of each path that has no deployer for it, which is deployed to it in some other way
func (in *Input) Parts() map[string]*Input {
	parts := map[string]*Input{}
	part := func(cluster string) *Input {
		if parts[cluster] == nil {
			own := *in
			own.whole = in
			own.Documents, own.expanded, own.Builds, own.Outcomes = nil, nil, nil, nil
			own.Findings = slices.Clone(in.ofPaths)
			parts[cluster] = &own
		}
		return parts[cluster]
	}
	home := part("")
	for _, item := range in.Items() {
		p := part(item.ClusterName())
		p.expanded = append(p.expanded, item)
	}
	for _, build := range in.Builds {
		p := part(build.cluster)
		p.Builds = append(p.Builds, build)
	}
	for _, outcome := range in.Outcomes {
		part(outcome.Cluster).addOutcome(outcome)
	}
	for cluster, roots := range in.destinations {
		part(cluster).inherit(home, roots)
	}
	return parts
}

func (in *Input) addOutcome(outcome Outcome) {
	in.Outcomes = append(in.Outcomes, outcome)
	in.Findings = append(in.Findings, outcome.Findings...)
}

func (in *Input) inherit(home *Input, roots []*kube.Object) {
	in.Builds = slices.Concat(home.Builds, in.Builds)
	for _, outcome := range home.Outcomes {
		if outcome.Incomplete {
			in.addOutcome(outcome)
		}
	}
	if len(in.paths) == 1 {
		return
	}
	isIn := func(o *kube.Object) func(string) bool {
		return func(path string) bool { return Contains(path, RootFile(o)) }
	}
	direct := slices.Clone(in.paths)
	for _, root := range roots {
		direct = slices.DeleteFunc(direct, isIn(root))
	}
	in.expanded = append(in.expanded, slices.DeleteFunc(slices.Clone(home.expanded), func(item *manifest.Item) bool {
		return !slices.ContainsFunc(direct, isIn(item.Object))
	})...)
}

// Whole returns the input that this one is a part of, or else itself.
func (in *Input) Whole() *Input { return cmp.Or(in.whole, in) }

// Destinations names the clusters away from home that deployers name.
func (in *Input) Destinations() []string { return slices.Sorted(maps.Keys(in.destinations)) }

// LeadTo returns the outermost deployers that lead to a cluster away from home.
func (in *Input) LeadTo(cluster string) []*kube.Object { return in.destinations[cluster] }

// RootFile returns the file of the paths that the chain to an object starts from.
func RootFile(o *kube.Object) string {
	file := o.Position.File
	for step := range o.Chain() {
		file = step.Position.File
	}
	return file
}
