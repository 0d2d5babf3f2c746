package source

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Unknown stands in for a value that only the cluster knows. It is a valid name, so that a build can go on and show
// where the value ends up.
const Unknown = "vpagenunknown"

// IsUnknown reports whether such a value has reached any of the texts.
func IsUnknown(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(strings.ToLower(text), Unknown)
	})
}

// The fixes for what depends on an Unknown: FixSetInGit for a detail, and FixCommitValue for whole workloads.
const (
	FixSetInGit    = "set that value in Git, unencrypted"
	FixCommitValue = FixSetInGit + ", or " + FixListUnderTargets
)

var errUnknownName = Unseen(FixCommitValue, "its name or namespace depends on a value that only the cluster knows")

// dropUnknown takes what an Unknown has reached out of a workload. It reports whether enough is left for a VPA.
func (e *expansion) dropUnknown(o *kube.Object) bool {
	if o.WhyIneligible(e.kinds) != "" {
		return true
	}
	essential := []string{o.Name, o.Namespace}
	for _, from := range append([]*kube.Object{o}, o.Deployers()...) {
		for key, value := range from.Annotations {
			if strings.HasPrefix(key, keys.Prefix) || key == e.config.ProfileAnnotation {
				essential = append(essential, value)
			}
		}
	}
	if e.annotatedProfile(o) == "" {
		for _, key := range e.config.RuleLabels() {
			essential = append(essential, o.Labels[key])
		}
	}
	var unknownFields []string
	for _, container := range o.Pods.Containers() {
		essential = append(essential, container.Name)
		if IsUnknown(container.Requests.CPU, container.Requests.Memory, container.Limits.CPU, container.Limits.Memory) {
			unknownFields = append(unknownFields, "the resources of container "+container.Name)
		}
	}
	if IsUnknown(essential...) {
		e.recordIn(o.ClusterName(), o.Deployers()[0], checks.UnseenWorkloads.Finding(o.Position, FixCommitValue,
			"%s is not seen, as its name or its profile depends on a value that only the cluster knows", o.Ref))
		return false
	}
	for _, key := range e.config.CopyLabels {
		switch value := o.Labels[key]; {
		case IsUnknown(value):
			delete(o.Labels, key)
			unknownFields = append(unknownFields, "label "+key)
		case o.Origin.Sensitive && e.Secrets.Hider()(value) != value:
			delete(o.Labels, key)
			e.record(o, checks.ClusterValue.Finding(o.Position, "take it out of copyLabels, or out of the Secret",
				"label %s holds a value of a Secret, so the VPA does without", key))
		}
	}
	for _, what := range unknownFields {
		e.record(o, checks.ClusterValue.Finding(o.Position, FixSetInGit,
			"only the cluster knows %s, so the VPA does without", what))
	}
	return true
}

// clearUnknownScaling keeps the checks from reading an Unknown number of replicas as the default.
func (e *expansion) clearUnknownScaling(item *manifest.Item) {
	isUnknown := func(key string) bool { return IsUnknown(yaml.Text(item.Tree(), "spec", key)) }
	switch {
	case item.Pods == nil && item.Scaler == nil, !IsUnknown(string(item.Text())):
	case item.Pods != nil && isUnknown("replicas"):
		item.Pods.Replicas = new(0) // the checks say nothing of a workload with no replicas
	case item.Scaler != nil && IsUnknown(item.Scaler.Target.Kind, item.Scaler.Target.Name) && !IsUnknown(item.Name):
		e.record(item.Object, checks.ClusterValue.Finding(item.Position, FixSetInGit,
			"only the cluster knows what it scales, so no VPA is kept from fighting it"))
	case item.Scaler != nil && isUnknown("minReplicas"):
		item.Scaler.MinReplicas = 0
	}
}
