package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/kube/quantity"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Container holds what is read of a container.
type Container struct {
	Name string
	// Sidecar marks an init container that keeps running.
	Sidecar bool
	// RestartsForMemory is true if its resizePolicy says so.
	RestartsForMemory bool
	Requests, Limits  Amounts
}

// Amounts holds cpu and memory as written. Each is empty when it is not set.
type Amounts struct {
	CPU, Memory string
	// Others has a line of YAML for each other resource.
	Others string
}

// Section is a key under a container's resources.
type Section string

// The sections.
const (
	Requests Section = "requests"
	Limits   Section = "limits"
)

// Sections lists both.
var Sections = []Section{Requests, Limits}

// In returns the container's requests or its limits.
func (c *Container) In(section Section) *Amounts {
	if section == Requests {
		return &c.Requests
	}
	return &c.Limits
}

// Set replaces one amount.
func (a *Amounts) Set(name corev1.ResourceName, text string) {
	if name == corev1.ResourceCPU {
		a.CPU = text
	} else {
		a.Memory = text
	}
}

// Resources lists what a VPA can control.
var Resources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// Text returns one amount as written.
func (a Amounts) Text(name corev1.ResourceName) string {
	if name == corev1.ResourceCPU {
		return a.CPU
	}
	return a.Memory
}

// Get returns one amount, if it is set and valid.
func (a Amounts) Get(name corev1.ResourceName) (resource.Quantity, bool) {
	if a.Text(name) == "" {
		return resource.Quantity{}, false
	}
	amount, err := quantity.Parse(a.Text(name))
	return amount, err == nil
}

// IsPlaceholder reports whether an amount is set, but is no quantity.
func (a Amounts) IsPlaceholder(name corev1.ResourceName) bool {
	_, valid := a.Get(name)
	return !valid && a.Text(name) != ""
}

// Request returns what a pod will request: Kubernetes fills a missing request with the limit.
func (c Container) Request(name corev1.ResourceName) (resource.Quantity, bool) {
	if c.Requests.Text(name) == "" {
		return c.Limits.Get(name)
	}
	return c.Requests.Get(name)
}

func readContainers(nodes []*yaml.Node) (containers []Container) {
	for _, n := range nodes {
		if name := yaml.Text(n, "name"); name != "" {
			containers = append(containers, Container{
				Name:              name,
				RestartsForMemory: slices.ContainsFunc(yaml.Elements(n, "resizePolicy"), restartsForMemory),
				Sidecar:           yaml.Text(n, "restartPolicy") == "Always",
				Requests:          readAmounts(yaml.Get(n, "resources", "requests")),
				Limits:            readAmounts(yaml.Get(n, "resources", "limits")),
			})
		}
	}
	return containers
}

func restartsForMemory(policy *yaml.Node) bool {
	return yaml.Text(policy, "resourceName") == "memory" && yaml.Text(policy, "restartPolicy") == "RestartContainer"
}

func readAmounts(n *yaml.Node) Amounts {
	amounts := Amounts{CPU: yaml.Text(n, "cpu"), Memory: yaml.Text(n, "memory")}
	for key, value := range yaml.Pairs(n) {
		if key.Value != "cpu" && key.Value != "memory" {
			amounts.Others += yaml.Word(key.Value) + ": " + yaml.Word(value.Value) + "\n"
		}
	}
	return amounts
}
