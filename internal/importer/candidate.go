package importer

import (
	"cmp"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/profiles"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A candidate is a hand-written VPA.
type candidate struct {
	*manifest.Item
	// copies holds the same VPA as other files define it.
	copies []*manifest.Item
	spec   *vpav1.VerticalPodAutoscalerSpec
	faults []policy.Fault
	target finding.Ref
	key    kube.Key
	// workload is nil if the target is not in the input.
	workload *kube.Workload
	// optIn is nil unless an annotation chooses the workload's profile. That takes precedence over an entry of targets.
	optIn *optIn

	// wouldBeFitted is true once a built-in profile with its spec has rendered another.
	wouldBeFitted bool
	// profile is set by assignProfiles.
	profile string
}

// An optIn is the annotation that chooses a workload's profile.
type optIn struct {
	on           *kube.Object
	key, profile string
}

// candidates returns the hand-written VPAs that a config can replace, and records why the others are left out.
func (r *run) candidates() []*candidate {
	var all []*candidate
	byName := map[kube.Key]*candidate{}
	byTarget := map[kube.Key][]*candidate{}
	for _, item := range r.input.Items() {
		if item.VPA == nil || item.IsManagedVPA() || item.IsLocalConfig() {
			continue
		}
		c := r.newCandidate(item)
		name := item.Key(r.Namespace)
		if first := byName[name]; first != nil && first.isEquivalent(c) {
			first.copies = append(first.copies, item)
			continue
		}
		all = append(all, c)
		byName[name] = c
		byTarget[c.key] = append(byTarget[c.key], c)
	}
	return r.filter(all, func(c *candidate) string {
		return cmp.Or(c.checkOwner(), c.checkValid(r.base.config), c.checkDuplicate(byTarget[c.key]), r.checkTarget(c))
	})
}

func (r *run) newCandidate(item *manifest.Item) *candidate {
	c := &candidate{Item: item}
	c.spec, c.faults = policy.Read(item.VPA.Spec)
	c.target, c.workload = r.graph.TargetOf(item.Object)
	c.target.Namespace = item.Namespace
	if w := c.workload; w != nil {
		c.target.Namespace = cmp.Or(item.Namespace, w.Namespace)
		for _, holder := range []*kube.Workload{w, w.TemplateSource} {
			if holder == nil || c.optIn != nil {
				continue
			}
			if key, profile := holder.OptIn(r.base.config.ProfileAnnotation); profile != "" {
				c.optIn = &optIn{on: holder.Object, key: key, profile: profile}
			}
		}
	}
	c.key = kube.KeyOf(cmp.Or(c.target.Namespace, r.Namespace), c.target)
	return c
}

// items returns the VPA and its copies.
func (c *candidate) items() []*manifest.Item { return append([]*manifest.Item{c.Item}, c.copies...) }

// isEquivalent reports whether two VPAs do the same to the same target.
func (c *candidate) isEquivalent(other *candidate) bool {
	return c.key == other.key && c.spec != nil && other.spec != nil && specKey(c.spec) == specKey(other.spec)
}

// changesOptIn reports whether the workload's annotation has to name another profile.
func (c *candidate) changesOptIn() bool { return c.optIn != nil && c.optIn.profile != c.profile }

// optInMatches reports whether the profile that the workload's annotation names already renders the VPA's spec.
func (c *candidate) optInMatches(config *profiles.Config) bool {
	if c.optIn == nil {
		return false
	}
	chosen, err := config.Profile(c.optIn.profile)
	return err == nil && profileKey(chosen) == specKey(c.spec)
}

func compareTargets(a, b *candidate) int {
	return cmp.Or(
		cmp.Compare(a.key.Namespace, b.key.Namespace),
		cmp.Compare(a.key.Name, b.key.Name),
		cmp.Compare(a.key.Kind, b.key.Kind),
	)
}

// isLive reports whether an object was read from a cluster.
func isLive(item *manifest.Item) bool { return yaml.Text(item.Tree(), "metadata", "uid") != "" }
