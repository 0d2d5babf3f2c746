package objects

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/applier/internal/plan"
	"github.com/vpagen/vpagen/internal/cluster"
	"github.com/vpagen/vpagen/internal/kube"
)

// definition is what is read of a CustomResourceDefinition.
type definition struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	} `json:"spec"`
}

// awaitPrerequisite returns once later objects can use a Namespace or a CRD that was just written.
func (a *Applier) awaitPrerequisite(ctx context.Context, o *unstructured.Unstructured, action plan.Action) error {
	kind := o.GroupVersionKind().GroupKind()
	if kind == kube.NamespaceKind && action == plan.Create && a.Mode == cluster.DryRun {
		a.pending.Store(o.GetName(), true)
	}
	if kind != kube.DefinitionKind {
		return nil
	}
	var crd definition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &crd); err != nil {
		return err
	}
	defined := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	if a.Mode == cluster.DryRun {
		a.pending.Store(defined, true)
		return nil
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			if err := a.awaitServed(ctx, defined.WithVersion(version.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Applier) awaitServed(ctx context.Context, kind schema.GroupVersionKind) error {
	const timeout = time.Minute
	deadline := time.Now().Add(timeout)
	for {
		if _, err := a.Client.ResourceFor(ctx, kind); !errors.Is(err, cluster.ErrNotServed) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s is still not served after %s; see the conditions in the CRD's status",
				kind.Kind, timeout)
		}
		if err := cluster.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
