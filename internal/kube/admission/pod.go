// Package admission predicts the pod that a cluster makes of a template: how a LimitRange fills it in,
// how VPA's admission controller resizes it, and whether the API server then takes it.
// VPA's own code for this links client-go, which vpagen must not. A property test compares the two.
package admission

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vpagen/vpagen/internal/kube"
)

// Amount is cpu in millicores, or memory in bytes. Zero stands for none.
type Amount int64

const mebibyte = 1 << 20

// AmountOf converts a quantity, rounding up.
func AmountOf(name corev1.ResourceName, q resource.Quantity) Amount {
	if name == corev1.ResourceCPU {
		return Amount(q.MilliValue())
	}
	return Amount(q.Value())
}

// Read converts an amount as it is written. One that is invalid counts as none.
func Read(name corev1.ResourceName, amounts kube.Amounts) Amount {
	q, _ := amounts.Get(name)
	return AmountOf(name, q)
}

// Text writes an amount as a quantity. Memory above 1Mi is rounded up to a whole one.
func (a Amount) Text(name corev1.ResourceName) string {
	return new(a.RoundUp(name).Quantity(name)).String()
}

// Quantity converts an amount exactly.
func (a Amount) Quantity(name corev1.ResourceName) resource.Quantity {
	switch {
	case name == corev1.ResourceCPU:
		return *resource.NewMilliQuantity(int64(a), resource.DecimalSI)
	case a%1024 != 0:
		return *resource.NewQuantity(int64(a), resource.DecimalSI)
	}
	return *resource.NewQuantity(int64(a), resource.BinarySI)
}

// RoundUp returns the smallest amount, from this one on, that Text writes exactly.
func (a Amount) RoundUp(name corev1.ResourceName) Amount {
	if name == corev1.ResourceCPU || a <= mebibyte {
		return a
	}
	return a.Plus(mebibyte-1) / mebibyte * mebibyte
}

// RoundDown returns the largest amount, up to this one, that Text writes exactly.
func (a Amount) RoundDown(name corev1.ResourceName) Amount {
	if name == corev1.ResourceCPU || a <= mebibyte {
		return a
	}
	return a / mebibyte * mebibyte
}

// Plus adds two amounts. Like Scale, it saturates instead of overflowing.
func (a Amount) Plus(b Amount) Amount { return a + min(b, math.MaxInt64-a) }

// Scale multiplies by a fraction, and rounds down.
func (a Amount) Scale(numerator, denominator Amount) Amount {
	product := new(big.Int).Mul(big.NewInt(int64(a)), big.NewInt(int64(numerator)))
	product.Div(product, big.NewInt(int64(denominator)))
	if !product.IsInt64() {
		return math.MaxInt64
	}
	return Amount(product.Int64())
}

// ScaleUp is Scale, rounding up.
func (a Amount) ScaleUp(numerator, denominator Amount) Amount {
	scaled := a.Scale(numerator, denominator)
	if numerator > 0 && scaled.Scale(denominator, numerator) < a {
		return scaled.Plus(1)
	}
	return scaled
}

// Size is a request and a limit of one resource.
type Size struct{ Request, Limit Amount }

func (s Size) plus(other Size) Size {
	return Size{s.Request.Plus(other.Request), s.Limit.Plus(other.Limit)}
}

func (s Size) atLeast(other Size) Size {
	return Size{max(s.Request, other.Request), max(s.Limit, other.Limit)}
}

// Container holds the sizes of one container of a Pod.
type Container struct {
	Name        string
	CPU, Memory Size
	sidecar     bool
}

// Size returns the container's size in cpu or in memory.
func (c *Container) Size(name corev1.ResourceName) *Size {
	if name == corev1.ResourceCPU {
		return &c.CPU
	}
	return &c.Memory
}

// Pod holds the sizes of a pod's containers.
type Pod struct{ Containers, InitContainers []Container }

// NewPod returns a template's pod as it reaches VPA, with all that the API server and the ranges fill in.
func NewPod(template *kube.Template, ranges Ranges) Pod {
	return Pod{newContainers(template.Containers, ranges), newContainers(template.InitContainers, ranges)}
}

func newContainers(written []kube.Container, ranges Ranges) []Container {
	containers := make([]Container, len(written))
	for i, c := range written {
		containers[i] = Container{Name: c.Name, sidecar: c.Sidecar}
		for _, name := range kube.Resources {
			size := containers[i].Size(name)
			defaults := ranges.defaults(name)
			limit := Read(name, c.Limits)
			*size = Size{Request: Read(name, c.Requests), Limit: cmp.Or(limit, defaults.Limit)}
			if c.Requests.Text(name) == "" {
				size.Request = cmp.Or(limit, defaults.Request)
			}
		}
	}
	return containers
}

func (p Pod) all() []Container { return slices.Concat(p.Containers, p.InitContainers) }

// Total returns what the pod counts as, for a LimitRange or a quota: the most that runs at one time.
func (p Pod) Total(name corev1.ResourceName) Size {
	var running, peak Size
	for _, c := range p.InitContainers {
		peak = peak.atLeast(running.plus(*c.Size(name)))
		if c.sidecar {
			running = running.plus(*c.Size(name))
		}
	}
	for _, c := range p.Containers {
		running = running.plus(*c.Size(name))
	}
	return peak.atLeast(running)
}

// QoS returns the pod's class.
func (p Pod) QoS() corev1.PodQOSClass {
	hasAny, allEqual := false, true
	for _, c := range p.all() {
		for _, size := range []Size{c.CPU, c.Memory} {
			hasAny = hasAny || size != Size{}
			allEqual = allEqual && size.Limit > 0 && size.Request == size.Limit
		}
	}
	switch {
	case !hasAny:
		return corev1.PodQOSBestEffort
	case allEqual:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
