package checks

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"pgregory.net/rapid"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/testing/seeded"
)

func drawAmounts(t *rapid.T) kube.Amounts {
	return kube.Amounts{CPU: seeded.OneOf(t, "", "0", "10m", "1"), Memory: seeded.OneOf(t, "", "0", "64Mi", "1Gi")}
}

func drawBounds(t *rapid.T) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(seeded.OneOf(t, "0", "5m", "2")),
		corev1.ResourceMemory: resource.MustParse(seeded.OneOf(t, "0", "32Mi", "2Gi")),
	}
}

func TestStaysBurstableAgreesWithTheForecast(t *testing.T) {
	var skipped int
	seeded.Check(t, func(t *rapid.T) {
		template := &kube.Template{}
		for i := range seeded.OneOf(t, 1, 2) {
			container := kube.Container{Name: fmt.Sprint("c", i), Requests: drawAmounts(t), Limits: drawAmounts(t)}
			template.Containers = append(template.Containers, container)
		}
		if !staysBurstable(&kube.Workload{Template: template}) {
			return
		}
		skipped++
		values := seeded.OneOf[vpav1.ContainerControlledValues](t, "RequestsOnly", "RequestsAndLimits")
		entries := []vpav1.ContainerResourcePolicy{{
			ContainerName:    seeded.OneOf(t, policy.AllContainers, "c0"),
			ControlledValues: &values,
			MinAllowed:       drawBounds(t),
			MaxAllowed:       drawBounds(t),
		}}
		spec := &vpav1.VerticalPodAutoscalerSpec{ResourcePolicy: &vpav1.PodResourcePolicy{ContainerPolicies: entries}}
		written := admission.NewPod(template, nil)
		smallest := admission.Resizer{Spec: spec}.Smallest(written)
		if written.QoS() != corev1.PodQOSBurstable || smallest.QoS() != corev1.PodQOSBurstable {
			t.Fatalf("%+v is %s and becomes %s", template.Containers, written.QoS(), smallest.QoS())
		}
	})
	if skipped == 0 {
		t.Error("no pod was spared its forecast")
	}
}
