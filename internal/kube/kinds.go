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
	DaemonSetKind  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	DeploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	JobKind        = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJobKind    = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	// ReplicationControllerKind is the one whose selector is a plain map.
	ReplicationControllerKind = schema.GroupKind{Kind: "ReplicationController"}
	RolloutKind               = schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}
)

// BuiltinKinds are the workload kinds that need no config.
var BuiltinKinds = []Kind{
	{DeploymentKind.WithVersion("v1"), "deployments", "spec.template", true},
	{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "StatefulSet"}, "statefulsets", "spec.template", true},
	{DaemonSetKind.WithVersion("v1"), "daemonsets", "spec.template", false},
	{schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "ReplicaSet"}, "replicasets", "spec.template", true},
	{ReplicationControllerKind.WithVersion("v1"), "replicationcontrollers", "spec.template", true},
	{JobKind.WithVersion("v1"), "jobs", "spec.template", false},
	{CronJobKind.WithVersion("v1"), "cronjobs", "spec.jobTemplate.spec.template", false},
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

// DefaultPodTemplate is where a custom kind has its pod template, unless a config says otherwise.
const DefaultPodTemplate = "spec.template"

// CustomKinds has the path of the pod template of each further workload kind.
type CustomKinds map[schema.GroupKind]string

// IsWorkload reports whether a kind is built in, or one of these.
func (k CustomKinds) IsWorkload(groupKind schema.GroupKind) bool {
	return k.podTemplate(groupKind) != ""
}

func (k CustomKinds) podTemplate(groupKind schema.GroupKind) string {
	if builtin, ok := BuiltinKind(groupKind); ok {
		return builtin.PodTemplate
	}
	return k[groupKind]
}
