package kube

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsRefusal reports whether the server rejected a request for good, and did not act on it.
func IsRefusal(err error) bool {
	// An object that does not fit its schema gets a 500 with no reason, so only the text tells it from an outage.
	malformed := err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
	return malformed || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}
