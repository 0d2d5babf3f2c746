package cluster

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrNotServed marks the error for a kind that the cluster does not have.
var ErrNotServed = errors.New("the cluster does not serve")

// reworded has a message of its own, and stays the server's error to errors.As.
type reworded struct {
	message string
	cause   error
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.cause }

// Reword returns an error with another message that still unwraps to its cause.
func Reword(cause error, message string) error { return reworded{message, cause} }

// explain adds the remedy to the errors that a first run is likely to meet.
func (c *Client) explain(r request, err error) error {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		cause := err
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			cause = wrapped.Err
		}
		return Reword(err, fmt.Sprintf("cannot reach the API server at %s: %v; "+
			"check --kubeconfig, --context and the network", c.server(), cause))
	}
	details := status.ErrStatus.Details
	isUnexpected := apierrors.HasStatusCause(err, metav1.CauseTypeUnexpectedServerResponse)
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces" && r.Resource.Namespaced:
		return Reword(err, fmt.Sprintf("namespace %s does not exist; "+
			"create it first, or apply it in the same run with --all", details.Name))
	case apierrors.IsNotFound(err) && (r.Name == "" || isUnexpected):
		return notServed(r.Resource.GroupResource().String())
	case apierrors.IsUnauthorized(err):
		return Reword(err, "the API server did not accept the credentials; "+
			"log in again, or check --kubeconfig and --context")
		// RBAC and admission both answer Forbidden, and only the message tells them apart.
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return fmt.Errorf("%w; grant that right, as the roles under deploy/ do", err)
	}
	return err
}

// notServed is not a NotFound, so that nobody takes it for one object's absence.
func notServed(what string) error {
	if strings.HasSuffix(what, VPAs.GroupResource().String()) {
		return fmt.Errorf("%w %s; install the Vertical Pod Autoscaler with its CRDs, or check --context",
			ErrNotServed, what)
	}
	return fmt.Errorf("%w %s; install its CustomResourceDefinition, or correct the apiVersion", ErrNotServed, what)
}

// server returns the address, without any password in it.
func (c *Client) server() string {
	address := c.calls.Get().AbsPath().URL()
	address.RawQuery = ""
	return strings.TrimSuffix(address.Redacted(), "/")
}
