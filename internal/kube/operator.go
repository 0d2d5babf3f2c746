package kube

import (
	"slices"
	"strings"

	"github.com/vpagen/vpagen/internal/yaml"
)

// OperatorPath is the Path of the template that stands for a custom resource's spec.resources.
const OperatorPath = "spec.resources"

// readOperated returns nil unless spec.resources has the shape of a container's.
func readOperated(spec *yaml.Node) *Container {
	n := yaml.Get(spec, "resources")
	if !yaml.IsMap(n) || len(n.Content) > 0 && yaml.Get(n, "requests") == nil && yaml.Get(n, "limits") == nil {
		return nil
	}
	return &Container{Requests: readAmounts(yaml.Get(n, "requests")), Limits: readAmounts(yaml.Get(n, "limits"))}
}

// HasOwnResources reports whether the object is a custom resource with spec.resources, as a Prometheus may be.
func (p *Pods) HasOwnResources() bool { return p.operated != nil }

// MainContainer returns the one among an operator's containers that its custom resource's spec.resources is for:
// the only one, or that which is named after the kind. It returns "" if there is no such.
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

// OperatedTemplate returns spec.resources as a template with one container of a name. The pods may have more.
func (p *Pods) OperatedTemplate(container string) *Template {
	c := Container{}
	if p.operated != nil {
		c = *p.operated
	}
	c.Name = container
	return &Template{Path: OperatorPath, Containers: []Container{c}}
}

// ResourcesPath returns the keys that lead from an object to the resources of a container in one of its templates.
// A container's name stands for its place in the list.
func (t *Template) ResourcesPath(c *Container) []string {
	path := strings.Split(t.Path, ".")
	switch {
	case t.Path == OperatorPath:
		return path
	case t.Container(c.Name) == nil:
		return append(path, "spec", "initContainers", c.Name, "resources")
	}
	return append(path, "spec", "containers", c.Name, "resources")
}
