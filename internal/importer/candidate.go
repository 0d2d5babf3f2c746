package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/yaml"
	"github.com/vpagen/vpagen/profiles"
)

// A candidate is a hand-written VPA.
type candidate struct {
	*manifest.Item
	// copies has the same VPA from other files.
	copies []*manifest.Item
	spec   *vpav1.VerticalPodAutoscalerSpec
	faults []policy.Fault
	target finding.Ref
	key    kube.Key
	// workload is nil if the target is not in the input.
	workload *kube.Workload
	// optIn is nil unless an annotation chooses the workload's profile, which outranks a target's.
	optIn *optIn

	// profile is set by configFile.with.
	profile string
}

type optIn struct {
	on           *kube.Object
	key, profile string
}

// candidates returns the hand-written VPAs that a config can stand for.
func (r *run) candidates() (all []*candidate) {
	byName, byTarget := map[kube.Key]*candidate{}, map[kube.Key][]*candidate{}
	for _, item := range r.input.Items() {
		if item.VPA == nil || item.IsManagedVPA() || item.IsLocalConfig() {
			continue
		}
		c := r.newCandidate(item)
		first := byName[item.Key(r.Namespace)]
		if first != nil && first.key == c.key && first.spec != nil && c.spec != nil && meaning(first.spec) == meaning(c.spec) {
			first.copies = append(first.copies, item)
			continue
		}
		all, byName[item.Key(r.Namespace)], byTarget[c.key] = append(all, c), c, append(byTarget[c.key], c)
	}
	return r.keep(all, func(c *candidate) string {
		return cmp.Or(c.otherAuthor(), c.fault(r.base.config), c.rival(byTarget[c.key]), r.missedTarget(c))
	})
}

func (r *run) newCandidate(item *manifest.Item) *candidate {
	c := &candidate{Item: item}
	c.spec, c.faults = policy.Read(item.VPA.Spec)
	c.target, c.workload = r.graph.TargetOf(item.Object)
	c.target.Namespace = item.Namespace
	if w := c.workload; w != nil {
		c.target.Namespace = cmp.Or(item.Namespace, w.Namespace)
		for _, holder := range []*kube.Workload{w, w.Lender} {
			if holder == nil || c.optIn != nil {
				continue
			}
			if key, profile := holder.OptIn(r.base.config.ProfileAnnotation); profile != "" {
				c.optIn = &optIn{holder.Object, key, profile}
			}
		}
	}
	c.key = kube.KeyOf(cmp.Or(c.target.Namespace, r.Namespace), c.target)
	return c
}

func isLive(item *manifest.Item) bool { return yaml.Text(item.Tree(), "metadata", "uid") != "" }

// missedTarget finds the workload that a VPA was meant for. As a target, its mistake would never be reported again.
func (r *run) missedTarget(c *candidate) string {
	if c.workload != nil {
		return ""
	}
	for _, w := range r.graph.Workloads {
		if w.Kind != c.target.Kind || r.graph.Namespace(w.Object) != c.key.Namespace || len(w.VPAs) > 0 {
			continue
		}
		if w.Origin != nil && w.Origin.Written != nil && w.Origin.Written.Name == c.target.Name {
			return fmt.Sprintf("its target, %s, is built as %s, so it does nothing; correct targetRef first", c.target.Name, w.Name)
		}
	}
	return ""
}

// otherAuthor says who would put the VPA back, or returns "".
func (c *candidate) otherAuthor() string {
	const turnOff = "; to manage it, turn it off in the chart's values, and opt the workload in"
	switch {
	case c.IsFromChart():
		return "a chart makes it" + turnOff
	case c.Annotations[keys.HelmRelease] != "":
		return "the Helm release " + c.Annotations[keys.HelmRelease] + " makes it" + turnOff
	// Argo CD deploys a chart with no release, and leaves only the chart's labels.
	case isLive(c.Item) && (c.Labels["helm.sh/chart"] != "" || c.Labels["app.kubernetes.io/managed-by"] == "Helm"):
		return "a chart makes it" + turnOff
	case c.Labels["source"] == "goldilocks" && c.Labels["creator"] == "Fairwinds":
		return "Goldilocks makes it, and would change it back; see the guide to migrating from Goldilocks"
	case c.Controller != nil:
		return "an operator makes it for " + c.Controller.String() + ", and would change it back; turn that off first"
	case c.IsSensitive():
		return "a value of a Secret goes into it, and would end up in the config; write its profile by hand"
	}
	return ""
}

// fault says why no config can render the VPA, or returns "".
func (c *candidate) fault(config *profiles.Config) string {
	if i := slices.IndexFunc(c.faults, func(f policy.Fault) bool { return !f.Harmless }); i >= 0 {
		return c.faults[i].String()
	}
	if problems := config.Validate(c.spec); len(problems) > 0 {
		return policy.Fault{Path: problems[0].Path, Message: problems[0].Message}.String()
	}
	version, err := schema.ParseGroupVersion(c.target.APIVersion)
	switch {
	case len(validation.IsDNS1123Subdomain(c.Name)) > 0:
		return "its name is not valid; correct it"
	case kube.Misread(c.target) != "":
		return kube.Misread(c.target) + "; correct targetRef, or delete the VPA"
	case err != nil || !strings.HasPrefix(version.Version, "v") || kube.IsNoWorkload(c.key.GroupKind):
		return fmt.Sprintf("%s of %s is no kind of workload; correct targetRef, or delete the VPA", c.target.Kind, c.target.APIVersion)
	case c.optIn != nil && c.optIn.profile == keys.ProfileNone:
		return fmt.Sprintf("%s opts out at %s; remove that annotation first", c.optIn.on.Ref, c.optIn.on.AnnotationPosition(c.optIn.key))
	}
	return ""
}

func (c *candidate) rival(onTarget []*candidate) string {
	for _, other := range onTarget {
		if other != c {
			return fmt.Sprintf("%s (%s) has the same target, and a workload gets one VPA; delete one, or import them apart", other.Name, other.Position)
		}
	}
	return ""
}

// changesOptIn reports whether the workload's annotation has to name another profile.
func (c *candidate) changesOptIn() bool { return c.optIn != nil && c.optIn.profile != c.profile }
