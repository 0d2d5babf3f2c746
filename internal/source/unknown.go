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

// Unknown stands in for a value that only the cluster knows. It passes for a name, so that a build can go on and show where it ends up.
const Unknown = "vpagenunknown"

// IsUnknown reports whether such a value has reached any of the texts.
func IsUnknown(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), Unknown) })
}

// The ways out for what depends on an Unknown: SetInGit for a detail, and CommitTheValue for whole workloads.
const (
	SetInGit       = "set that value in Git, unencrypted"
	CommitTheValue = SetInGit + ", or " + ListUnderTargets
)

var nameIsUnknown = Unseen(CommitTheValue, "its name or namespace depends on a value that only the cluster knows")

// dropUnknown takes what an Unknown has reached out of a workload. It reports whether enough is left for a VPA.
func (e *expansion) dropUnknown(o *kube.Object) bool {
	if o.Ineligible(e.kinds) != "" {
		return true
	}
	decisive := []string{o.Name, o.Namespace}
	for _, from := range append([]*kube.Object{o}, o.Deployers()...) {
		for key, value := range from.Annotations {
			if strings.HasPrefix(key, keys.Prefix) || key == e.config.ProfileAnnotation {
				decisive = append(decisive, value)
			}
		}
	}
	if e.choiceFor(o) == "" {
		for _, key := range e.config.RuleLabels() {
			decisive = append(decisive, o.Labels[key])
		}
	}
	var spoilt []string
	for _, container := range o.Pods.Containers() {
		decisive = append(decisive, container.Name)
		if IsUnknown(container.Requests.CPU, container.Requests.Memory, container.Limits.CPU, container.Limits.Memory) {
			spoilt = append(spoilt, "the resources of container "+container.Name)
		}
	}
	if IsUnknown(decisive...) {
		e.note(o.Deployers()[0], checks.UnseenWorkloads.Finding(o.Position, CommitTheValue,
			"%s is not seen, as its name or its profile depends on a value that only the cluster knows", o.Ref))
		return false
	}
	for _, key := range e.config.CopyLabels {
		switch value := o.Labels[key]; {
		case IsUnknown(value):
			delete(o.Labels, key)
			spoilt = append(spoilt, "label "+key)
		case o.Origin.Sensitive && e.run.secrets.hider().Replace(value) != value:
			delete(o.Labels, key)
			e.note(o, checks.ClusterValue.Finding(o.Position, "take it out of copyLabels, or out of the Secret", "label %s holds a value of a Secret, so the VPA does without", key))
		}
	}
	for _, what := range spoilt {
		e.note(o, checks.ClusterValue.Finding(o.Position, SetInGit, "only the cluster knows %s, so the VPA does without", what))
	}
	return true
}

// doubtScaling keeps the checks from taking an Unknown for a default.
func (e *expansion) doubtScaling(item *manifest.Item) {
	isUnknown := func(key string) bool { return IsUnknown(yaml.Text(item.Tree(), "spec", key)) }
	// No check speaks of a workload that has no replicas.
	switch {
	case item.Pods == nil && item.Scaler == nil, !IsUnknown(string(item.Text())):
	case item.Pods != nil && isUnknown("replicas"):
		item.Pods.Replicas = new(0)
	case item.Scaler != nil && IsUnknown(item.Scaler.Target.Kind, item.Scaler.Target.Name) && !IsUnknown(item.Name):
		e.note(item.Object, checks.ClusterValue.Finding(item.Position, SetInGit,
			"only the cluster knows what it scales, so no VPA is kept from fighting it"))
	case item.Scaler != nil && isUnknown("minReplicas"):
		item.Scaler.MinReplicas = 0
	}
}
