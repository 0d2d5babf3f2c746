package kube

import (
	"cmp"
	"slices"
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
}

func (s *Scaler) add(name, container string, utilization bool) {
	if resource := corev1.ResourceName(name); slices.Contains(Resources, resource) {
		s.Metrics = append(s.Metrics, Metric{resource, container, utilization})
	}
}

func readHPA(o *Object, spec *yaml.Node) *Scaler {
	s := &Scaler{
		Target:      readRef(yaml.Get(spec, "scaleTargetRef")),
		MinReplicas: ptr.Deref(readInt(spec, "minReplicas"), 1),
	}
	metrics := yaml.Elements(spec, "metrics")
	// autoscaling/v1 keeps the metrics that it has no field for in an annotation.
	extra := o.Annotations["autoscaling.alpha.kubernetes.io/metrics"]
	if extra != "" && strings.HasSuffix(o.APIVersion, "/v1") {
		if n, err := yaml.ParseJSON([]byte(extra), o.Position); err == nil {
			metrics = yaml.Elements(n)
		}
	}
	if len(metrics) == 0 || yaml.Text(spec, "targetCPUUtilizationPercentage") != "" {
		s.add("cpu", "", true) // the API server's default is 80% of cpu
	}
	for _, metric := range metrics {
		source := cmp.Or(yaml.Get(metric, "resource"), yaml.Get(metric, "containerResource"))
		// The HPA controller goes by the value that is set, averageValue first, not by target.type.
		absolute := cmp.Or(yaml.Text(source, "target", "averageValue"), yaml.Text(source, "targetAverageValue")) != ""
		s.add(yaml.Text(source, "name"), yaml.Text(source, "container"), !absolute)
	}
	return s
}

func readScaledObject(spec *yaml.Node) *Scaler {
	s := &Scaler{
		Target:      readRef(yaml.Get(spec, "scaleTargetRef")),
		MinReplicas: ptr.Deref(readInt(spec, "minReplicaCount"), 0),
	}
	s.Target.APIVersion = cmp.Or(s.Target.APIVersion, "apps/v1")
	s.Target.Kind = cmp.Or(s.Target.Kind, "Deployment")
	for _, trigger := range yaml.Elements(spec, "triggers") {
		metricType := cmp.Or(yaml.Text(trigger, "metricType"), yaml.Text(trigger, "metadata", "type"))
		s.add(yaml.Text(trigger, "type"), yaml.Text(trigger, "metadata", "containerName"), metricType != "AverageValue")
	}
	return s
}

// ScalerOn returns the first scaler with a metric on a resource of a container, or nil.
func ScalerOn(scalers []*Object, container string, name corev1.ResourceName) *Object {
	for _, scaler := range scalers {
		for _, metric := range scaler.Scaler.Metrics {
			if metric.Resource == name && (metric.Container == "" || metric.Container == container) {
				return scaler
			}
		}
	}
	return nil
}
