// Package vpa is the applier's view of a VerticalPodAutoscaler. Its spec stays
// JSON, so that a field which VPA's Go types lack is still seen, sent and taken back.
package vpa

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
)

// The update modes that the applier tells apart.
const (
	ModeOff      = "Off"
	ModeInitial  = "Initial"
	ModeRecreate = "Recreate"
)

// GroupVersionKind is the one version that is read and written.
var GroupVersionKind = kube.VPAKind.WithVersion("v1")

// Key names a VPA.
type Key = types.NamespacedName

// CompareKeys orders keys by namespace and name.
func CompareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// VPA is a rendered VPA or a live one, without its status. Once made, it is not changed.
type VPA struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`

	// TargetRef and Mode repeat what Spec says. They are empty where it says nothing usable.
	TargetRef autoscalingv1.CrossVersionObjectReference `json:"-"`
	Mode      string                                    `json:"-"`
	// Managers is what a live VPA's managedFields say about its metadata.
	Managers Managers `json:"-"`
}

// New returns a VPA with the given metadata and spec.
func New(meta metav1.ObjectMeta, spec json.RawMessage) *VPA {
	v := &VPA{ObjectMeta: meta, Spec: spec}
	v.readSpec()
	return v
}

func (v *VPA) readSpec() {
	var spec struct {
		TargetRef    *autoscalingv1.CrossVersionObjectReference `json:"targetRef"`
		UpdatePolicy struct {
			UpdateMode *string `json:"updateMode"`
		} `json:"updatePolicy"`
	}
	spec.TargetRef = &v.TargetRef
	spec.UpdatePolicy.UpdateMode = &v.Mode
	_ = json.Unmarshal(v.Spec, &spec) // a malformed spec is for the API server to refuse
	v.APIVersion, v.Kind = GroupVersionKind.ToAPIVersionAndKind()
}

// UnmarshalJSON keeps of managedFields only what Managers holds.
func (v *VPA) UnmarshalJSON(data []byte) error {
	var wire struct {
		Metadata struct {
			metav1.ObjectMeta
			ManagedFields []managedFields `json:"managedFields"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	*v = VPA{ObjectMeta: wire.Metadata.ObjectMeta, Spec: wire.Spec, Managers: readManagers(wire.Metadata.ManagedFields)}
	v.readSpec()
	return nil
}

// Key returns the VPA's namespace and name.
func (v *VPA) Key() Key { return Key{Namespace: v.Namespace, Name: v.Name} }

// TargetKind returns the kind of the workload, in the version that the VPA names.
func (v *VPA) TargetKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(v.TargetRef.APIVersion, v.TargetRef.Kind)
}

// Target returns the workload that the VPA is for.
func (v *VPA) Target() kube.Key { return kube.KeyOf(v.Namespace, v.TargetAsWritten()) }

// ResolvedTarget returns the workload that VPA itself takes it to be for.
func (v *VPA) ResolvedTarget() kube.Key {
	return kube.KeyOf(v.Namespace, kube.Resolve(v.TargetAsWritten()))
}

// TargetAsWritten returns TargetRef as a reference.
func (v *VPA) TargetAsWritten() finding.Ref {
	return finding.Ref{APIVersion: v.TargetRef.APIVersion, Kind: v.TargetRef.Kind, Name: v.TargetRef.Name}
}

// Recommender returns the name of the recommender that serves the VPA.
func (v *VPA) Recommender() string {
	var spec struct {
		Recommenders []struct {
			Name string `json:"name"`
		} `json:"recommenders"`
	}
	if !bytes.Contains(v.Spec, []byte(`"recommenders"`)) {
		return policy.DefaultRecommender // the usual case, without decoding
	}
	if err := json.Unmarshal(v.Spec, &spec); err != nil || len(spec.Recommenders) == 0 {
		return policy.DefaultRecommender
	}
	return spec.Recommenders[0].Name
}

// IsManaged reports whether the VPA has the managed label.
func (v *VPA) IsManaged() bool { return v.Labels[keys.Managed] == "true" }

// IsPruneDisabled reports whether the VPA must never be deleted.
func (v *VPA) IsPruneDisabled() bool { return v.Annotations[keys.Prune] == keys.PruneDisabled }

// OptInKey returns the annotation that the VPA's config reads on workloads.
func (v *VPA) OptInKey() string { return cmp.Or(v.Annotations[keys.ProfileAnnotation], keys.Profile) }

// IsDeclinedBy reports whether a workload whose own annotation names this profile, or none, has opted out of the VPA.
func (v *VPA) IsDeclinedBy(profile string) bool {
	return profile == keys.ProfileNone || profile == "" && v.Annotations[keys.OptIn] == keys.OptInAnnotation
}

// RendersSame reports whether two rendered VPAs say the same.
func (v *VPA) RendersSame(other *VPA) bool {
	if v == other {
		return true
	}
	return slices.Equal(v.Spec, other.Spec) &&
		maps.Equal(v.Labels, other.Labels) &&
		maps.Equal(v.Annotations, other.Annotations)
}

// DeepCopyObject implements runtime.Object, so that an informer can hold a VPA.
func (v *VPA) DeepCopyObject() runtime.Object {
	clone := *v
	clone.ObjectMeta = *v.DeepCopy()
	clone.Spec = slices.Clone(v.Spec)
	return &clone
}
