package admission

import (
	"cmp"
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/kube"
)

// Ranges has the LimitRanges of a namespace.
type Ranges []*kube.Object

// limits yields the entries of one type, each with its LimitRange.
func (r Ranges) limits(per string) iter.Seq2[*kube.Object, kube.Limit] {
	return func(yield func(*kube.Object, kube.Limit) bool) {
		for _, o := range r {
			for _, limit := range o.LimitRange.Limits {
				if limit.Type == per && !yield(o, limit) {
					return
				}
			}
		}
	}
}

// defaults returns what a container gets that sets nothing. The API server derives missing defaults from max and min.
func (r Ranges) defaults(name corev1.ResourceName) (size Size) {
	for _, limit := range r.limits(kube.PerContainer) {
		defaultLimit := cmp.Or(Read(name, limit.Default), Read(name, limit.Max))
		size.Limit = cmp.Or(size.Limit, defaultLimit)
		size.Request = cmp.Or(size.Request, Read(name, limit.DefaultRequest), defaultLimit, Read(name, limit.Min))
	}
	return size
}

// Narrowest returns the highest min and the lowest max, for a container or a pod. These are the bounds that VPA heeds.
func (r Ranges) Narrowest(per string, name corev1.ResourceName) (low, high Amount) {
	for _, limit := range r.limits(per) {
		ceiling := Read(name, limit.Max)
		low = max(low, Read(name, limit.Min))
		high = capped(cmp.Or(high, ceiling), ceiling)
	}
	return low, high
}

// SmallestRequest returns the least that a container with a limit may request.
func (r Ranges) SmallestRequest(name corev1.ResourceName, limit Amount) Amount {
	least, _ := r.Narrowest(kube.PerContainer, name)
	for _, rule := range r.limits(kube.PerContainer) {
		if ratio, _ := rule.Ratio.Get(name); ratio.MilliValue() > 0 {
			least = max(least, limit.ScaleUp(1000, Amount(ratio.MilliValue())))
		}
	}
	return least
}

// capped returns an amount that is at most the ceiling, if there is one.
func capped(amount, ceiling Amount) Amount { return min(amount, cmp.Or(ceiling, amount)) }

// Field names a rule of a LimitRange.
type Field string

// The rules.
const (
	Min   Field = "min"
	Max   Field = "max"
	Ratio Field = "maxLimitRequestRatio"
)

// Refusal is a rule of a LimitRange that a pod breaks.
type Refusal struct {
	LimitRange *kube.Object
	Field      Field
	// Container is empty for a rule on the pod as a whole.
	Container string
	Size      Size
	// Bound is the rule's amount. That of a Ratio is in thousandths.
	Bound Amount
}

// Refusals returns the rules on one resource for which the API server refuses a pod.
func (r Ranges) Refusals(pod Pod, name corev1.ResourceName) (refusals []Refusal) {
	check := func(per, container string, size Size) {
		for limitRange, limit := range r.limits(per) {
			if low := Read(name, limit.Min); size.Request < low || (size.Limit > 0 && size.Limit < low) {
				refusals = append(refusals, Refusal{limitRange, Min, container, size, low})
			}
			if high := Read(name, limit.Max); high > 0 && (size.Limit == 0 || max(size.Request, size.Limit) > high) {
				refusals = append(refusals, Refusal{limitRange, Max, container, size, high})
			}
			ratio, _ := limit.Ratio.Get(name)
			most := Amount(ratio.MilliValue())
			if most > 0 && (size.Limit == 0 || size.Limit > size.Request.Scale(most, 1000)) {
				refusals = append(refusals, Refusal{limitRange, Ratio, container, size, most})
			}
		}
	}
	for _, c := range pod.all() {
		check(kube.PerContainer, c.Name, *c.Size(name))
	}
	check(kube.PerPod, "", pod.Total(name))
	return refusals
}
