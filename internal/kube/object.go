// Package kube is the object model. It reduces each Kubernetes object to the few facts that
// are read, so that no node tree outlives its parsing, and links those objects in a Graph.
package kube

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// The kinds, other than workloads, that have a meaning here.
var (
	NamespaceKind    = schema.GroupKind{Kind: "Namespace"}
	ConfigMapKind    = schema.GroupKind{Kind: "ConfigMap"}
	SecretKind       = schema.GroupKind{Kind: "Secret"}
	LimitRangeKind   = schema.GroupKind{Kind: "LimitRange"}
	QuotaKind        = schema.GroupKind{Kind: "ResourceQuota"}
	DefinitionKind   = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	BudgetKind       = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	HPAKind          = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	ScaledObjectKind = schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	VPAKind          = schema.GroupKind{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"}
	CheckpointKind   = schema.GroupKind{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscalerCheckpoint"}
	PodKind          = schema.GroupKind{Kind: "Pod"}
	NodeKind         = schema.GroupKind{Kind: "Node"}
	CanaryKind       = schema.GroupKind{Group: "flagger.app", Kind: "Canary"}
	ConfigKind       = schema.GroupKind{Group: "vpagen.dev", Kind: "VPAProfiles"}
)

// Object is an object's identity and metadata, and at most one kind's further facts.
type Object struct {
	finding.Ref
	Position    finding.Position
	Labels      map[string]string
	Annotations map[string]string
	// Origin is nil for an object of a plain file.
	Origin *Origin
	// Controller is the owner that controls the object, if any.
	Controller *finding.Ref

	// Pods is set for the built-in workload kinds and for custom kinds, which may be workloads.
	Pods       *Pods
	Scaler     *Scaler
	VPA        *VPA
	Budget     *Budget
	LimitRange *LimitRange
	Quota      *Quota
	Definition *Definition
	// Canary is the workload that a Canary of Flagger copies.
	Canary *finding.Ref
	// Deploys is set beside Pods: a config may list such a kind as a workload.
	Deploys *Deploys
	// heaps has the values of a ConfigMap that fix the size of a heap.
	heaps []Heap

	annotationPositions []keyPosition
}

type keyPosition struct {
	key string
	at  finding.Position
}

// VPA holds what is read of a VerticalPodAutoscaler.
type VPA struct {
	Target finding.Ref
	Mode   string
	// Spec is set for a hand-written one. It stays a tree, since it may be malformed.
	Spec *yaml.Node
}

// ReadVPA extracts the facts from a VPA's spec.
func ReadVPA(spec *yaml.Node, managed bool) *VPA {
	v := &VPA{Target: readRef(yaml.Get(spec, "targetRef")), Mode: yaml.Text(spec, "updatePolicy", "updateMode")}
	if !managed {
		v.Spec = spec
	}
	return v
}

// Read extracts the facts from an object's resolved tree.
func Read(root *yaml.Node, file string) (*Object, error) {
	metadata := yaml.Get(root, "metadata")
	o := &Object{Ref: RefOf(root), Position: finding.Position{File: file, Line: root.Line}}
	if err := o.readMetadata(metadata); err != nil {
		return nil, err
	}
	switch spec := yaml.Get(root, "spec"); o.GroupKind() {
	case HPAKind:
		o.Scaler = readHPA(o, spec)
	case ScaledObjectKind:
		o.Scaler = readScaledObject(spec)
	case VPAKind:
		o.VPA = ReadVPA(spec, o.Labels[keys.Managed] == "true")
	case BudgetKind:
		o.Budget = readBudget(spec)
	case LimitRangeKind:
		o.LimitRange = readLimitRange(spec)
	case QuotaKind:
		o.Quota = readQuota(spec, yaml.Get(root, "status", "used"))
	case DefinitionKind:
		o.Definition = readDefinition(spec)
	case CanaryKind:
		o.Canary = new(readRef(yaml.Get(spec, "targetRef")))
	case CheckpointKind: // a custom kind that is known to be no workload
	case ConfigMapKind:
		o.heaps = readConfigHeaps(yaml.Get(root, "data"))
	default:
		o.Pods = readPods(o.GroupKind(), root)
		o.Deploys = readDeploys(o, spec)
	}
	return o, o.validateName(metadata)
}

// ReadJSON is Read for an item of an API server's list, which has no type if its kind is built in.
func ReadJSON(text []byte, kind schema.GroupVersionKind) (*Object, *yaml.Node, error) {
	root, err := yaml.ParseJSON(text, finding.Position{})
	if err != nil {
		return nil, nil, err
	}
	yaml.Set(root, "apiVersion", yaml.String(kind.GroupVersion().String()))
	yaml.Set(root, "kind", yaml.String(kind.Kind))
	o, err := Read(root, "")
	return o, root, err
}

// RefOf returns the type, namespace and name in an object's tree.
func RefOf(root *yaml.Node) finding.Ref {
	ref := readRef(root)
	ref.Name = yaml.Text(root, "metadata", "name")
	ref.Namespace = yaml.Text(root, "metadata", "namespace")
	return ref
}

func readRef(n *yaml.Node) finding.Ref {
	return finding.Ref{APIVersion: yaml.Text(n, "apiVersion"), Kind: yaml.Text(n, "kind"), Name: yaml.Text(n, "name")}
}

func (o *Object) validateName(metadata *yaml.Node) error {
	_, isWorkload := BuiltinKind(o.GroupKind())
	if o.Name != "" || !isWorkload || yaml.Text(metadata, "generateName") != "" {
		return nil
	}
	return o.Errorf(o.Position, "metadata.name is missing").WithFix("add it, or check the indentation under metadata")
}

func (o *Object) readMetadata(metadata *yaml.Node) (err error) {
	if o.Labels, err = o.readStrings(metadata, "labels"); err != nil {
		return err
	}
	if o.Annotations, err = o.readStrings(metadata, "annotations"); err != nil {
		return err
	}
	for key := range yaml.Pairs(yaml.Get(metadata, "annotations")) {
		position := keyPosition{strings.TrimSpace(key.Value), o.at(key.Line)}
		o.annotationPositions = append(o.annotationPositions, position)
	}
	for _, owner := range yaml.Elements(metadata, "ownerReferences") {
		if yaml.Text(owner, "controller") == "true" {
			o.Controller = new(readRef(owner))
		}
	}
	return nil
}

func (o *Object) readStrings(metadata *yaml.Node, field string) (map[string]string, error) {
	n := yaml.Get(metadata, field)
	if !yaml.IsNull(n) && !yaml.IsMap(n) && (n.Kind == yaml.ScalarNode || len(n.Content) > 0) {
		return nil, o.Errorf(o.at(n.Line), "metadata.%s is not a map", field).
			WithFix(`write each entry as "key: value"`)
	}
	for key, value := range yaml.Pairs(n) {
		if value.Kind != yaml.ScalarNode {
			return nil, o.Errorf(o.at(key.Line), "%s in metadata.%s is not a string", key.Value, field).
				WithFix("write one quoted string, with commas between several values")
		}
	}
	return stringMap(n), nil
}

func stringMap(n *yaml.Node) map[string]string {
	if !yaml.IsMap(n) || len(n.Content) == 0 {
		return nil
	}
	entries := make(map[string]string, len(n.Content)/2)
	for key, value := range yaml.Pairs(n) {
		entries[strings.TrimSpace(key.Value)] = yaml.Text(value)
	}
	return entries
}

// readInt returns the whole number at a path, or nil if there is none.
func readInt(n *yaml.Node, path ...string) *int {
	number, err := strconv.Atoi(yaml.Text(n, path...))
	if err != nil {
		return nil
	}
	return &number
}

// GroupKind returns the object's kind without its version.
func (o *Object) GroupKind() schema.GroupKind { return GroupKindOf(o.Ref) }

// GroupKindOf returns a reference's kind without its version.
func GroupKindOf(ref finding.Ref) schema.GroupKind {
	return schema.GroupKind{Group: ref.Group(), Kind: ref.Kind}
}

// IsManagedVPA reports whether the object is a VPA that vpagen rendered.
func (o *Object) IsManagedVPA() bool { return o.VPA != nil && o.Labels[keys.Managed] == "true" }

// IsLocalConfig reports whether the object configures a build and is not meant for a cluster.
func (o *Object) IsLocalConfig() bool {
	value, marked := o.Annotations[keys.LocalConfig]
	return (marked && value != "false") || o.GroupKind() == ConfigKind
}

// AnnotationPosition returns where an annotation stands, or else where the object does.
func (o *Object) AnnotationPosition(key string) finding.Position {
	for _, entry := range o.annotationPositions {
		if entry.key == key {
			return entry.at
		}
	}
	return o.Position
}

func (o *Object) at(line int) finding.Position {
	return finding.Position{File: o.Position.File, Line: line}
}

// Errorf returns an error-severity finding about the object.
func (o *Object) Errorf(at finding.Position, format string, args ...any) finding.Finding {
	return finding.Finding{Severity: finding.Error, Object: o.Ref, Position: at, Message: fmt.Sprintf(format, args...)}
}

// Clone returns a copy that a build can change without changing the original.
func (o *Object) Clone() *Object {
	own := *o
	own.Labels, own.Annotations = maps.Clone(o.Labels), maps.Clone(o.Annotations)
	own.Scaler = copyOf(o.Scaler)
	own.Deploys = copyOf(o.Deploys)
	own.VPA = copyOf(o.VPA)
	own.Pods = copyOf(o.Pods)
	if pods := own.Pods; pods != nil {
		pods.ownResources = copyOf(pods.ownResources)
		pods.templates = slices.Clone(pods.templates)
		for i := range pods.templates {
			pods.templates[i] = *pods.templates[i].Clone()
		}
	}
	return &own
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
