package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vpagen/vpagen/internal/yaml"
)

// Budget holds what is read of a PodDisruptionBudget.
type Budget struct {
	// Selector is nil when the budget selects no pod.
	Selector *metav1.LabelSelector
	// Each is a number or a percentage as written, or empty.
	MinAvailable, MaxUnavailable string
}

func readBudget(spec *yaml.Node) *Budget {
	b := &Budget{MinAvailable: yaml.Text(spec, "minAvailable"), MaxUnavailable: yaml.Text(spec, "maxUnavailable")}
	if yaml.Decode(yaml.Get(spec, "selector"), &b.Selector) != nil {
		b.Selector = nil // the API server will refuse this budget, so it blocks nothing
	}
	return b
}

// LimitRange holds the limits of a LimitRange on containers and pods.
type LimitRange struct{ Limits []Limit }

// Limit is one entry of a LimitRange.
type Limit struct {
	// Type is Container or Pod.
	Type     string
	Min, Max Amounts
}

func readLimitRange(spec *yaml.Node) *LimitRange {
	r := &LimitRange{}
	for _, n := range yaml.Elements(spec, "limits") {
		if kind := yaml.Text(n, "type"); kind == "Container" || kind == "Pod" {
			r.Limits = append(r.Limits, Limit{kind, readAmounts(yaml.Get(n, "min")), readAmounts(yaml.Get(n, "max"))})
		}
	}
	return r
}
