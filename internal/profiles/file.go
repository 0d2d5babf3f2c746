package profiles

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/checks"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

const (
	configAPIVersion = "vpagen.dev/v1"
	configKind       = "VPAProfiles"
)

// file is a config as it is written. The decoder and the JSON Schema both follow these types.
type file struct {
	APIVersion string   `json:"apiVersion" doc:"vpagen.dev/v1. With no apiVersion and kind, this is autovpa's config."`
	Kind       string   `json:"kind" doc:"VPAProfiles."`
	Metadata   metadata `json:"metadata"`

	DefaultProfile string `json:"defaultProfile" doc:"What the profile name \"default\" means. It opts nothing in."`
	NameTemplate   string `json:"nameTemplate" doc:"A Go template over .WorkloadName, .Namespace, .Kind and .Profile."`

	ProfileAnnotation string `json:"profileAnnotation" doc:"The annotation that opts a workload in."`

	VPAVersion   numberText `json:"vpaVersion" doc:"The VPA release that the cluster runs, such as \"1.8\"."`
	FeatureGates []gate     `json:"featureGates" doc:"The feature gates that are on in VPA's admission controller."`

	OnHPAConflict HPAPolicy `json:"onHPAConflict" doc:"What to do when an HPA scales on what the VPA would change."`
	CopyLabels    []string  `json:"copyLabels" doc:"Labels to copy from each workload to its VPA."`

	Profiles map[string]profileFile `json:"profiles" doc:"VPA specs without targetRef, by name."`

	Rules   []ruleFile `json:"rules" doc:"Opt-ins for workloads with no annotation. The first match wins."`
	Targets []Target   `json:"targets" doc:"Workloads that are not in the input, such as an operator's."`
	Kinds   []kindFile `json:"kinds" doc:"Further workload kinds."`
	Expand  *bool      `json:"expand" doc:"Follow Flux and Argo CD to the workloads that they deploy."`

	Clusters []kube.Cluster    `json:"clusters" doc:"The repository's clusters."`
	Mirrors  map[string]string `json:"mirrors" doc:"A local copy for a chart's name or a URL, as --mirror."`
	Exclude  []string          `json:"exclude" doc:"Globs of the deployers and builds to pass over."`

	Checks    map[checkName]finding.Severity `json:"checks" doc:"The level of each check."`
	Rightsize rightsizeFile                  `json:"rightsize" doc:"How vpactl rightsize sizes a request."`
	Prices    pricesFile                     `json:"prices" doc:"What requests cost."`
}

// metadata takes any further key: hosts add their own.
type metadata struct {
	Name string `json:"name" doc:"Marks the VPAs that this config renders."`
}

type profileFile struct {
	Description  string `json:"description" doc:"Shown by vpagen profiles."`
	Extends      string `json:"extends" doc:"The profile to start from. null removes an inherited setting."`
	NameTemplate string `json:"nameTemplate" doc:"Overrides the config's nameTemplate."`
	vpav1.VerticalPodAutoscalerSpec
}

type kindFile struct {
	Group       string `json:"group" required:"true"`
	Kind        string `json:"kind" required:"true"`
	PodTemplate string `json:"podTemplate" doc:"The dotted path of the pod template; by default, spec.template."`
}

type ruleFile struct {
	Match   matchFile `json:"match" doc:"Every condition that is given must hold."`
	Profile string    `json:"profile" required:"true" doc:"A profile's name, or none."`
}

type matchFile struct {
	Namespaces []string `json:"namespaces" doc:"Patterns such as shop-*."`
	Kinds      []string `json:"kinds" doc:"Workload kinds such as Deployment."`
	Names      []string `json:"names" doc:"Patterns such as *-worker."`
	Labels     string   `json:"labels" doc:"A label selector such as \"tier in (web,api)\"."`
}

type (
	// numberText is a number or a string. It is read as written, since as a number the version 1.10 is 1.1.
	numberText string
	checkName  string
)

// choices lists the values of each enumerated type.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[HPAPolicy](): {string(HPANarrow), string(HPAError), string(HPAIgnore)},
	reflect.TypeFor[LimitPolicy](): {
		string(LimitKeep), string(LimitRaise), string(LimitFollow),
	},
	reflect.TypeFor[finding.Severity](): {string(finding.Error), string(finding.Warning), string(checks.Off)},
	reflect.TypeFor[checkName]():        checks.Names(),
	reflect.TypeFor[gate](): {
		string(gateInPlace), string(gateStartupBoost), string(gatePerVPAConfig), string(gateInPlaceOrRecreate),
	},

	reflect.TypeFor[corev1.ResourceName]():             {"cpu", "memory"},
	reflect.TypeFor[vpav1.UpdateMode]():                policy.Modes,
	reflect.TypeFor[vpav1.ContainerScalingMode]():      {"Auto", "Off"},
	reflect.TypeFor[vpav1.ContainerControlledValues](): {"RequestsOnly", "RequestsAndLimits"},
	reflect.TypeFor[vpav1.EvictionChangeRequirement](): {"TargetHigherThanRequests", "TargetLowerThanRequests"},
	reflect.TypeFor[vpav1.StartupBoostType]():          {"Factor", "Quantity"},
}

// synonyms lists further spellings, in lower case. Unquoted Off and On turn
// into booleans when a file passes through a YAML 1.1 tool.
var synonyms = map[reflect.Type]map[string]string{
	reflect.TypeFor[finding.Severity](): {"false": "off"},
	reflect.TypeFor[vpav1.UpdateMode](): policy.ModeSynonyms,
	reflect.TypeFor[vpav1.ContainerScalingMode](): {
		"false": "Off", "no": "Off", "true": "Auto", "on": "Auto", "yes": "Auto",
	},
}

var boolSynonyms = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}
