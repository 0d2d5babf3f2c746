package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vpagen/vpagen/internal/kube/keys"
)

// Mode says how a write is made.
type Mode int

const (
	// ForReal is an ordinary write.
	ForReal Mode = iota
	// DryRun passes validation and admission, and stores nothing.
	DryRun
	// AsOtherManager is real, but under another manager's name, so that no later run takes its fields for ours.
	AsOtherManager
)

func (m Mode) query() url.Values {
	query := url.Values{"fieldManager": {keys.FieldManager}}
	switch m {
	case DryRun:
		query.Set("dryRun", metav1.DryRunAll)
	case AsOtherManager:
		query.Set("fieldManager", keys.FieldManager+"-for-others")
	}
	return query
}

func write[Body, Result any](ctx context.Context, c *Client, r request, body Body) (_ *Result, err error) {
	if r.body, err = json.Marshal(body); err != nil {
		return nil, err
	}
	r.accept = accept[Result](asMetadata)
	return call[Result](ctx, c, r)
}

// Apply sends an object by forced server-side apply.
func Apply[Result, Body any](ctx context.Context, c *Client, at Address, body Body, mode Mode) (*Result, error) {
	query := mode.query()
	query.Set("force", "true")
	// An apply refuses unknown fields in any case. Validation only parses the body again, for repeated keys.
	query.Set("fieldValidation", metav1.FieldValidationIgnore)
	r := request{method: http.MethodPatch, Address: at, query: query, contentType: string(types.ApplyYAMLPatchType)}
	return write[Body, Result](ctx, c, r, body)
}

// Merge sends a JSON merge patch.
func Merge[Result, Body any](ctx context.Context, c *Client, at Address, patch Body, mode Mode) (*Result, error) {
	r := request{method: http.MethodPatch, Address: at, query: mode.query(), contentType: string(types.MergePatchType)}
	return write[Body, Result](ctx, c, r, patch)
}

// Create adds an object to a collection. A field that the server does not know is an error.
func Create[Result, Body any](ctx context.Context, c *Client, in Address, body Body, mode Mode) (*Result, error) {
	query := mode.query()
	query.Set("fieldValidation", metav1.FieldValidationStrict)
	in.Name = ""
	return write[Body, Result](ctx, c, request{method: http.MethodPost, Address: in, query: query}, body)
}

// deletion is the answer to a delete: a Status, or the object if something still holds it.
type deletion struct {
	Metadata struct {
		Finalizers []string `json:"finalizers"`
	} `json:"metadata"`
}

// Delete removes an object, provided that it is still exactly the one that was
// read. It returns the finalizers that keep the object from going at once.
func (c *Client) Delete(ctx context.Context, at Address, read metav1.Object, mode Mode) ([]string, error) {
	options := metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{
			UID:             new(read.GetUID()),
			ResourceVersion: new(read.GetResourceVersion()),
		},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	if mode == DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	r := request{method: http.MethodDelete, Address: at}
	answer, err := write[metav1.DeleteOptions, deletion](ctx, c, r, options)
	if err != nil {
		return nil, err
	}
	return answer.Metadata.Finalizers, nil
}
