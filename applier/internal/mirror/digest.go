package mirror

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vpagen/vpagen/applier/internal/vpa"
	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Digest is all that is kept of a workload, a scaler or a Namespace. It is never changed.
type Digest struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// Facts is nil for an object that another workload controls, such as a Deployment's old ReplicaSets.
	Facts *kube.Object
}

// DeepCopyObject implements runtime.Object, so that an informer can hold a Digest.
func (d *Digest) DeepCopyObject() runtime.Object {
	clone := *d
	clone.ObjectMeta = *d.DeepCopy()
	return &clone
}

// RendersSame reports whether a render cannot tell two versions apart.
func (d *Digest) RendersSame(other *Digest) bool {
	return d.UID == other.UID &&
		(d.DeletionTimestamp == nil) == (other.DeletionTimestamp == nil) &&
		reflect.DeepEqual(d.Facts, other.Facts)
}

// ReduceVPA keeps a VPA without its status and managedFields.
func ReduceVPA(text json.RawMessage) (*vpa.VPA, error) {
	v := &vpa.VPA{}
	if err := v.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	v.Labels, v.Annotations = intern(v.Labels), intern(v.Annotations)
	return v, nil
}

// Digests returns the Reduce for a kind.
func Digests(kind schema.GroupVersionKind) Reduce[*Digest] {
	apiVersion := kind.GroupVersion().String()
	return func(text json.RawMessage) (*Digest, error) {
		root, err := yaml.ParseJSON(text, finding.Position{})
		if err != nil {
			return nil, err
		}
		metadata := yaml.Get(root, "metadata")
		d := &Digest{
			TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: kind.Kind},
			ObjectMeta: readIdentity(metadata),
		}
		if d.Name == "" {
			return d, nil // a bookmark
		}
		yaml.Set(root, "apiVersion", yaml.String(apiVersion))
		yaml.Set(root, "kind", yaml.String(kind.Kind))
		yaml.Delete(root, "status")
		facts, err := kube.Read(root, "")
		if err != nil || facts.Controller != nil && isBuiltinWorkload(*facts.Controller) {
			return d, err
		}
		facts.MoveTo(finding.Position{})
		trim(facts.Annotations)
		facts.Labels, facts.Annotations = intern(facts.Labels), intern(facts.Annotations)
		d.Facts = facts
		d.Annotations = facts.Annotations
		return d, nil
	}
}

// trim shortens other tools' annotations to save memory. It keeps their keys, since a later config may use any
// as its opt-in. A value that is too long to be a profile's name stays too long.
func trim(annotations map[string]string) {
	for key, value := range annotations {
		if strings.HasPrefix(key, "deployment.kubernetes.io/") {
			delete(annotations, key) // these change with every rollout
		} else if len(value) > validation.LabelValueMaxLength && !strings.HasPrefix(key, keys.Prefix) {
			annotations[key] = strings.ToValidUTF8(value[:validation.LabelValueMaxLength], "") + "…"
		}
	}
}

func isBuiltinWorkload(ref finding.Ref) bool {
	_, builtin := kube.BuiltinKind(kube.GroupKindOf(ref))
	return builtin
}

func readIdentity(metadata *yaml.Node) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace: yaml.Text(metadata, "namespace"), Name: yaml.Text(metadata, "name"),
		UID: types.UID(yaml.Text(metadata, "uid")), ResourceVersion: yaml.Text(metadata, "resourceVersion"),
	}
	// This is only used for ordering, so the zero time will do if it is missing.
	meta.CreationTimestamp.Time, _ = time.Parse(time.RFC3339, yaml.Text(metadata, "creationTimestamp"))
	if when, err := time.Parse(time.RFC3339, yaml.Text(metadata, "deletionTimestamp")); err == nil {
		meta.DeletionTimestamp = &metav1.Time{Time: when}
	}
	return meta
}

// intern shares the strings that thousands of objects repeat.
func intern(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	shared := make(map[string]string, len(entries))
	for key, value := range entries {
		shared[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	return shared
}
