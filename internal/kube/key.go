package kube

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
)

// Key identifies an object, in any version of its API.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of what a reference means in a namespace.
func KeyOf(namespace string, ref finding.Ref) Key {
	key := Key{GroupKindOf(ref), namespace, ref.Name}
	if ref.APIVersion == "" {
		// It is optional in a reference, and VPA finds the well-known kinds by their name alone.
		for _, builtin := range BuiltinKinds {
			if builtin.Kind == ref.Kind {
				key.GroupKind = builtin.GroupKind()
			}
		}
	}
	return key
}

// Key returns the object's key, with namespace for an object that has none.
func (o *Object) Key(namespace string) Key { return KeyOf(cmp.Or(o.Namespace, namespace), o.Ref) }

// String leaves the namespace out, for messages that have named it already.
func (k Key) String() string { return k.Kind + " " + k.Name }

// Unique keeps the last of the objects that share a key, as a cluster would.
func Unique(objects []*Object, namespace string) []*Object {
	last := make(map[Key]*Object, len(objects))
	for _, o := range objects {
		last[o.Key(namespace)] = o
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return last[o.Key(namespace)] != o })
}

// ShortName has its kind and its name, for a message in which the namespace is known.
func (o *Object) ShortName() string { return o.Kind + " " + o.Name }
