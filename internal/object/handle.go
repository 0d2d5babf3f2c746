// Package object holds the type behind fn.Object, whose path is part of the released API.
package object

import "github.com/vpagen/vpagen/internal/kube"

// Handle carries an Object through a public API without making its fields part of that API.
type Handle struct{ object *kube.Object }

// Wrap returns a Handle for each object.
func Wrap(objects []*kube.Object) []Handle {
	handles := make([]Handle, len(objects))
	for i, o := range objects {
		handles[i] = Handle{o}
	}
	return handles
}

// Unwrap undoes Wrap. A zero Handle gives an empty object.
func Unwrap(handles []Handle) []*kube.Object {
	objects := make([]*kube.Object, len(handles))
	for i, handle := range handles {
		objects[i] = handle.object
		if handle.object == nil {
			objects[i] = &kube.Object{}
		}
	}
	return objects
}
