package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
)

// Resource is the collection in which the server keeps a kind.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// The resources that are known without asking.
var (
	VPAs        = Resource{kube.VPAKind.WithVersion("v1").GroupVersion().WithResource("verticalpodautoscalers"), true}
	Checkpoints = Resource{VPAs.GroupVersion().WithResource("verticalpodautoscalercheckpoints"), true}
	ConfigMaps  = Resource{schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, true}
	events      = Resource{schema.GroupVersionResource{Version: "v1", Resource: "events"}, true}
)

// In returns the address of the resource's collection in a namespace, or in all if that is empty.
func (r Resource) In(namespace string) Address { return Address{Resource: r, Namespace: namespace} }

// At returns the address of one object.
func (r Resource) At(namespace, name string) Address { return Address{r, namespace, name} }

// ResourceFor finds the resource of a kind. The error for a kind that the cluster lacks is ErrNotServed.
func (c *Client) ResourceFor(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	if builtin, ok := kube.BuiltinKind(kind.GroupKind()); ok && builtin.Version == kind.Version {
		return Resource{kind.GroupVersion().WithResource(builtin.Resource), true}, nil
	}
	return c.discover(ctx, kind)
}

// IsScalable reports whether a custom kind is known to have a scale subresource. It needs no right on that kind.
func (c *Client) IsScalable(ctx context.Context, ref finding.Ref) bool {
	resource, err := c.discover(ctx, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	_, found := c.scalable.Load(resource.GroupVersionResource)
	return err == nil && found
}

// Served finds the version in which the cluster prefers to serve a kind that is not in the core group.
// It always asks, since a CRD may have changed or gone.
func (c *Client) Served(ctx context.Context, kind schema.GroupKind) (Resource, error) {
	at := Address{Resource: Resource{GroupVersionResource: schema.GroupVersionResource{Group: kind.Group}}}
	group, err := Get[metav1.APIGroup](ctx, c, at)
	if err != nil {
		return Resource{}, err
	}
	for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
		c.forget(kind.WithVersion(version.Version))
		if resource, err := c.discover(ctx, kind.WithVersion(version.Version)); !errors.Is(err, ErrNotServed) {
			return resource, err
		}
	}
	return Resource{}, notServed(kind.String())
}

func (c *Client) forget(kind schema.GroupVersionKind) {
	c.discovering.Lock()
	defer c.discovering.Unlock()
	delete(c.discovered, kind)
}

func (c *Client) discover(ctx context.Context, kind schema.GroupVersionKind) (Resource, error) {
	c.discovering.Lock()
	defer c.discovering.Unlock()
	if resource, ok := c.discovered[kind]; ok {
		return resource, nil
	}
	group := Resource{GroupVersionResource: kind.GroupVersion().WithResource("")}
	list, err := Get[metav1.APIResourceList](ctx, c, Address{Resource: group})
	if err != nil && !errors.Is(err, ErrNotServed) {
		return Resource{}, err
	}
	if err == nil {
		for _, served := range list.APIResources {
			if name, isScale := strings.CutSuffix(served.Name, "/scale"); isScale {
				c.scalable.Store(kind.GroupVersion().WithResource(name), true)
			}
			if !strings.Contains(served.Name, "/") {
				resource := Resource{kind.GroupVersion().WithResource(served.Name), served.Namespaced}
				c.discovered[kind.GroupVersion().WithKind(served.Kind)] = resource
			}
		}
	}
	if resource, ok := c.discovered[kind]; ok {
		return resource, nil
	}
	return Resource{}, notServed(fmt.Sprintf("%s in %s", kind.Kind, kind.GroupVersion()))
}

// OwnerDefinitions returns a stub CRD for each custom kind that controls one of the workloads and can be scaled.
// They come from discovery, so no right to read CRDs is needed.
func (c *Client) OwnerDefinitions(ctx context.Context, objects []*kube.Object) (definitions []*kube.Object) {
	asked := map[schema.GroupKind]bool{}
	for _, o := range objects {
		if o.Controller == nil || o.Pods == nil {
			continue
		}
		kind := kube.GroupKindOf(*o.Controller)
		if kube.IsCustom(kind) && !asked[kind] && c.IsScalable(ctx, *o.Controller) {
			definitions = append(definitions, &kube.Object{
				Ref: finding.Ref{
					APIVersion: kube.DefinitionKind.Group + "/v1",
					Kind:       kube.DefinitionKind.Kind,
					Name:       kind.String(),
				},
				Definition: &kube.Definition{Kind: kind, Scalable: true},
			})
		}
		asked[kind] = true
	}
	return definitions
}
