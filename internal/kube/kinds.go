package kube

import "k8s.io/apimachinery/pkg/runtime/schema"

// Kind describes a built-in workload kind.
type Kind struct {
	schema.GroupVersionKind
	Resource string
	// PodTemplate is the dotted path of the pod template.
	PodTemplate string
	// Replicated kinds keep spec.replicas pods running.
	Replicated bool
}

// The workload kinds that get special treatment.
var (
	DeploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	RolloutKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
)

// BuiltinKinds are the workload kinds that need no config.
var BuiltinKinds = []Kind{
	{DeploymentKind.WithVersion("v1"), "deployments", "spec.template", true},
	{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "StatefulSet"}, "statefulsets", "spec.template", true},
	{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "DaemonSet"}, "daemonsets", "spec.template", false},
	{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "ReplicaSet"}, "replicasets", "spec.template", true},
	{schema.GroupVersionKind{Version: "v1", Kind: "ReplicationController"}, "replicationcontrollers", "spec.template", true},
	{schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, "jobs", "spec.template", false},
	{schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "CronJob"}, "cronjobs", "spec.jobTemplate.spec.template", false},
	{RolloutKind.WithVersion("v1alpha1"), "rollouts", "spec.template", true},
}

// BuiltinKind looks a kind up in BuiltinKinds.
func BuiltinKind(groupKind schema.GroupKind) (Kind, bool) {
	for _, kind := range BuiltinKinds {
		if kind.GroupKind() == groupKind {
			return kind, true
		}
	}
	return Kind{}, false
}
