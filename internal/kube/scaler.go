package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/yaml"
)

// Scaler holds what is read of a HorizontalPodAutoscaler or a KEDA ScaledObject.
type Scaler struct {
	Target      finding.Ref
	MinReplicas int
	MaxReplicas int
	// Metrics has only those on cpu and memory.
	Metrics []Metric
}

// Metric is a resource that replicas are scaled on.
type Metric struct {
	Resource corev1.ResourceName
	// Container is empty when the metric covers the whole pod.
	Container string
	// Utilization is true when usage is divided by the request, which a VPA changes.
	Utilization bool
	// Percent is the target of a utilization. It is zero if that is no whole number.
	Percent int64
	// Path leads to the target in its object, with an index for each list. It is nil for a default, and in an
	// annotation.
	Path []string
}

func (s *Scaler) add(m Metric, percent string) {
	if m.Percent, _ = strconv.ParseInt(percent, 10, 32); slices.Contains(Resources, m.Resource) {
		s.Metrics = append(s.Metrics, m)
	}
}

func readHPA(o *Object, spec *yaml.Node) *Scaler {
	s := &Scaler{
		Target:      readRef(yaml.Get(spec, "scaleTargetRef")),
		MinReplicas: ptr.Deref(readInt(spec, "minReplicas"), 1),
		MaxReplicas: ptr.Deref(readInt(spec, "maxReplicas"), 0),
	}
	metrics := yaml.Elements(spec, "metrics")
	// autoscaling/v1 keeps the metrics that it has no field for in an annotation.
	extra := o.Annotations["autoscaling.alpha.kubernetes.io/metrics"]
	if extra != "" && strings.HasSuffix(o.APIVersion, "/v1") {
		if n, err := yaml.ParseJSON([]byte(extra), o.Position); err == nil {
			metrics = yaml.Elements(n)
		}
	}
	const ofV1, usual = "targetCPUUtilizationPercentage", "80"
	if percent := yaml.Text(spec, ofV1); percent != "" {
		s.add(Metric{Resource: corev1.ResourceCPU, Utilization: true, Path: []string{"spec", ofV1}}, percent)
	} else if len(metrics) == 0 {
		s.add(Metric{Resource: corev1.ResourceCPU, Utilization: true}, usual)
	}
	for i, metric := range metrics {
		key, target := "resource", []string{"target", "averageUtilization"}
		if yaml.Get(metric, key) == nil {
			key = "containerResource"
		}
		source := yaml.Get(metric, key)
		if yaml.Get(source, "target") == nil {
			target = []string{"targetAverageUtilization"}
		}
		// The HPA controller goes by the value that is set, averageValue first, not by target.type.
		absolute := cmp.Or(yaml.Text(source, "target", "averageValue"), yaml.Text(source, "targetAverageValue")) != ""
		m := Metric{Resource: corev1.ResourceName(yaml.Text(source, "name")), Container: yaml.Text(source, "container"),
			Utilization: !absolute}
		if yaml.Get(spec, "metrics") != nil {
			m.Path = append([]string{"spec", "metrics", strconv.Itoa(i), key}, target...)
		}
		s.add(m, yaml.Text(source, target...))
	}
	return s
}

func readScaledObject(spec *yaml.Node) *Scaler {
	s := &Scaler{
		Target:      readRef(yaml.Get(spec, "scaleTargetRef")),
		MinReplicas: ptr.Deref(readInt(spec, "minReplicaCount"), 0),
		MaxReplicas: ptr.Deref(readInt(spec, "maxReplicaCount"), 100),
	}
	s.Target.APIVersion = cmp.Or(s.Target.APIVersion, "apps/v1")
	s.Target.Kind = cmp.Or(s.Target.Kind, "Deployment")
	for i, trigger := range yaml.Elements(spec, "triggers") {
		metricType := cmp.Or(yaml.Text(trigger, "metricType"), yaml.Text(trigger, "metadata", "type"))
		s.add(Metric{
			Resource:  corev1.ResourceName(yaml.Text(trigger, "type")),
			Container: yaml.Text(trigger, "metadata", "containerName"), Utilization: metricType != "AverageValue",
			Path: []string{"spec", "triggers", strconv.Itoa(i), "metadata", "value"},
		}, yaml.Text(trigger, "metadata", "value"))
	}
	return s
}

// Covers reports whether the metric goes by a resource of a container.
func (m Metric) Covers(container string, name corev1.ResourceName) bool {
	return m.Resource == name && cmp.Or(m.Container, container) == container
}

// ScalerOn returns the first scaler with a metric on a resource of a container, or nil.
func ScalerOn(scalers []*Object, container string, name corev1.ResourceName) *Object {
	for _, scaler := range scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if metric.Covers(container, name) {
				return scaler
			}
		}
	}
	return nil
}
