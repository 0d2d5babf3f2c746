package kube

import (
	"cmp"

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

// The types of a Limit.
const (
	PerContainer = "Container"
	PerPod       = "Pod"
)

// Limit is one entry of a LimitRange.
type Limit struct {
	Type                    string
	Min, Max                Amounts
	Default, DefaultRequest Amounts
	// Ratio is maxLimitRequestRatio.
	Ratio Amounts
}

func readLimitRange(spec *yaml.Node) *LimitRange {
	r := &LimitRange{}
	for _, n := range yaml.Elements(spec, "limits") {
		if kind := yaml.Text(n, "type"); kind == PerContainer || kind == PerPod {
			read := func(field string) Amounts { return readAmounts(yaml.Get(n, field)) }
			r.Limits = append(r.Limits, Limit{
				Type:           kind,
				Min:            read("min"),
				Max:            read("max"),
				Default:        read("default"),
				DefaultRequest: read("defaultRequest"),
				Ratio:          read("maxLimitRequestRatio"),
			})
		}
	}
	return r
}

// Quota holds what a ResourceQuota allows all the pods of a namespace.
type Quota struct {
	Requests, Limits Amounts
	// Used is nil unless the object has a status.
	Used *Quota
}

// readQuota returns nil for a quota whose scopes leave out ordinary pods, or may.
func readQuota(spec, used *yaml.Node) *Quota {
	for _, scope := range yaml.Elements(spec, "scopes") {
		if scope.Value != "NotBestEffort" && scope.Value != "NotTerminating" {
			return nil
		}
	}
	if len(yaml.Elements(spec, "scopeSelector", "matchExpressions")) > 0 {
		return nil
	}
	quota := readQuotaAmounts(yaml.Get(spec, "hard"))
	if yaml.IsMap(used) {
		quota.Used = readQuotaAmounts(used)
	}
	return quota
}

func readQuotaAmounts(n *yaml.Node) *Quota {
	get := func(key string) string { return yaml.Text(n, key) }
	return &Quota{
		Requests: Amounts{
			CPU:    cmp.Or(get("requests.cpu"), get("cpu")),
			Memory: cmp.Or(get("requests.memory"), get("memory")),
		},
		Limits: Amounts{CPU: get("limits.cpu"), Memory: get("limits.memory")},
	}
}

// In returns the figures for requests or for limits.
func (q *Quota) In(section Section) Amounts {
	if section == Requests {
		return q.Requests
	}
	return q.Limits
}
