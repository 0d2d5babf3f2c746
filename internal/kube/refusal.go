package kube

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsRefusal reports whether the server rejected a request for good, and did not act on it.
func IsRefusal(err error) bool {
	// The API server answers an object that does not fit its schema with a 500 that has no reason or cause,
	// so only the server's own message tells that from an outage.
	malformed := err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
	return malformed || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}
