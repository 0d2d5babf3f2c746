package kube

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// OwnResourcesPath is the Path of the template that stands for a custom resource's spec.resources.
const OwnResourcesPath = "spec.resources"

// readOwnResources returns nil unless spec.resources has the shape of a container's.
func readOwnResources(spec *yaml.Node) *Container {
	n := yaml.Get(spec, "resources")
	if !yaml.IsMap(n) {
		return nil
	}
	requests, limits := yaml.Get(n, "requests"), yaml.Get(n, "limits")
	if len(n.Content) > 0 && requests == nil && limits == nil {
		return nil
	}
	return &Container{Requests: readAmounts(requests), Limits: readAmounts(limits)}
}

// HasOwnResources reports whether the object is a custom resource with spec.resources, as a Prometheus may be.
func (p *Pods) HasOwnResources() bool { return p.ownResources != nil }

// MainContainer returns the container that a custom resource's spec.resources applies to: the operator's
// only container, or the one that is named after the kind. It returns "" if there is neither.
func MainContainer(kind string, containers []string) string {
	if len(containers) == 1 {
		return containers[0]
	}
	i := slices.IndexFunc(containers, func(name string) bool {
		name = strings.ReplaceAll(name, "-", "")
		return strings.HasPrefix(strings.ToLower(kind), name)
	})
	if i < 0 {
		return ""
	}
	return containers[i]
}

// OwnResourcesTemplate returns spec.resources as a template with one container of a name. The pods may have more.
func (p *Pods) OwnResourcesTemplate(container string) *Template {
	c := Container{}
	if p.ownResources != nil {
		c = *p.ownResources
	}
	c.Name = container
	return &Template{Path: OwnResourcesPath, Containers: []Container{c}}
}

// ResourcesPath returns the keys that lead from an object to the resources of a container in one of its templates.
// A container's name stands for its place in the list.
func (t *Template) ResourcesPath(c *Container) []string {
	path := strings.Split(t.Path, ".")
	switch {
	case t.Path == OwnResourcesPath:
		return path
	case t.Container(c.Name) == nil:
		return append(path, "spec", "initContainers", c.Name, "resources")
	}
	return append(path, "spec", "containers", c.Name, "resources")
}
