package rightsize

import (
	"bytes"
	"slices"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/fleet"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/source"
)

// An identity also counts, since plain files may hold an object twice.
type identity struct {
	fleet.Identity
	occurrence int
}

// objects are those of one build of the checkout.
type objects struct {
	items map[identity]*manifest.Item
	order []identity
	// failures has the errors of each deployer, and of each deployment under an identity with no more than its ID.
	failures map[identity]finding.List
	// carriers are the objects that only pass values on: deployers, and what holds values or variables.
	// Each maps to true if it may also pass them to what cannot be built.
	carriers map[*kube.Object]bool
	inputs   map[string]*source.Input
}

func indexOf(deployments []fleet.Deployment) objects {
	all := objects{
		items: map[identity]*manifest.Item{}, failures: map[identity]finding.List{},
		carriers: map[*kube.Object]bool{}, inputs: map[string]*source.Input{},
	}
	unseen := map[*source.Input][]byte{}
	for _, d := range deployments {
		all.failures[identity{Identity: fleet.Identity{Deployment: d.ID}}] = finding.From(d.Err)
		all.inputs[d.ID] = d.Input
		for _, item := range d.Items {
			id := identity{Identity: d.IdentityOf(item.Object)}
			for all.items[id] != nil {
				id.occurrence++
			}
			all.items[id], all.order = item, append(all.order, id)
		}
		for _, outcome := range d.Input.Outcomes {
			if outcome.Incomplete {
				id := identity{Identity: d.IdentityOf(outcome.Deployer)}
				all.failures[id] = append(all.failures[id],
					append(outcome.Findings, finding.Finding{Message: "it no longer builds"})...)
			}
		}
		if whole := d.Input.Whole(); unseen[whole] == nil {
			unseen[whole] = all.noteDeployers(whole)
		}
	}
	all.noteHolders(unseen)
	return all
}

// noteDeployers returns the text of those that may take values which are not in view. That is never nil.
func (all objects) noteDeployers(input *source.Input) []byte {
	takesUnseen := map[*kube.Object]bool{}
	for _, outcome := range input.Outcomes {
		takesUnseen[outcome.Deployer] = takesUnseen[outcome.Deployer] || outcome.Incomplete
	}
	for _, item := range input.Items() {
		if item.Deploys != nil {
			all.carriers[item.Object] = takesUnseen[item.Object] || !item.Deploys.Followed
		}
	}
	parts := chartPartsOf(input)
	for _, o := range input.Objects() {
		isHidden := func(layer source.Layer) bool { return layer.Hidden }
		if o.IsFromChart() && parts.releases[o.Origin.Chart] != nil &&
			slices.ContainsFunc(parts.releases[o.Origin.Chart].Layers, isHidden) {
			takesUnseen[o.Origin.Step.Deployer] = true
		}
	}
	text := []byte{}
	for deployer, item := range parts.deployers {
		if takesUnseen[deployer] {
			text = append(text, item.Text()...)
		}
	}
	return text
}

// holdersIn returns what holds the values of a release, or variables that no pod reads too.
func holdersIn(input *source.Input) map[*kube.Object]bool {
	holders := map[*kube.Object]bool{}
	for _, build := range input.Builds {
		for _, holder := range build.Variables {
			holders[holder] = true
		}
	}
	for _, item := range input.Items() {
		for holder := range holders {
			if item.Pods != nil && item.Deploys == nil && bytes.Contains(item.Text(), []byte(holder.Name)) {
				delete(holders, holder)
			}
		}
	}
	for _, release := range chartPartsOf(input).releases {
		for _, layer := range release.Layers {
			if layer.Holder != nil && layer.Holder.Deploys == nil {
				holders[layer.Holder] = true
			}
		}
	}
	// The paths may have a copy of what Flux builds from them again.
	keys := map[kube.Key]bool{}
	for holder := range holders {
		keys[holder.Key("")] = true
	}
	for _, o := range input.Objects() {
		if keys[o.Key("")] {
			holders[o] = true
		}
	}
	return holders
}

// noteHolders notes them as carriers. A deployer of another build that names one, and has none of that name, may be
// in the same cluster.
func (all objects) noteHolders(unseen map[*source.Input][]byte) {
	holders := map[*kube.Object]*source.Input{}
	for input := range unseen {
		for holder := range holdersIn(input) {
			holders[holder], all.carriers[holder] = input, false
		}
	}
	for input, text := range unseen {
		if len(text) == 0 {
			continue
		}
		has := map[[2]string]bool{}
		for _, o := range input.Objects() {
			has[[2]string{o.Kind, o.Name}] = true
		}
		for holder, own := range holders {
			if (own == input || !has[[2]string{holder.Kind, holder.Name}]) &&
				bytes.Contains(text, []byte(holder.Name)) {
				all.carriers[holder] = true
			}
		}
	}
}

// onlyCarries reports whether all that an object passes on is in view.
func (all objects) onlyCarries(o *kube.Object) bool {
	reachesUnseen, isCarrier := all.carriers[o]
	return isCarrier && !reachesUnseen
}

// newFailures returns the first error of each build that had none.
func (all objects) newFailures(before objects) map[identity]finding.Finding {
	failures := map[identity]finding.Finding{}
	for id, problems := range all.failures {
		if len(problems) > 0 && len(before.failures[id]) == 0 {
			failures[id] = problems[0]
		}
	}
	return failures
}
