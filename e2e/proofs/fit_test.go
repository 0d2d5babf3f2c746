package proofs

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/testing/seeded"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// drawWorkload has pods of every QoS class about as often.
func drawWorkload(t *rapid.T) *appsv1.Deployment {
	pod := drawPod(t)
	hasLimits, isGuaranteed := !seeded.OneIn(t, 3), seeded.OneIn(t, 2)
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			if hasLimits {
				resources := &containers[i].Resources
				resources.Limits = amounts(t, 1, 8, 13)
				if isGuaranteed {
					resources.Requests = nil
				}
			}
		}
	}
	if seeded.OneIn(t, 3) {
		pod.Spec.Containers[0].Args = []string{seeded.OneOf(t, "-Xmx100m", "-Xmx380m")}
	}
	annotations := map[string]string{keys.Profile: seeded.OneOf(t, "initial", "balanced", "memory")}
	if len(pod.Spec.Containers) > 1 && seeded.OneIn(t, 3) {
		annotations[keys.ExcludeContainers] = "log"
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: annotations},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(2)), Template: corev1.PodTemplateSpec{Spec: pod.Spec}},
	}
}

func renderVPA(t *rapid.T, workload *appsv1.Deployment, limits *corev1.LimitRange) vpav1.VerticalPodAutoscalerSpec {
	result := fn.Render([]fn.Object{
		toObject(t, workload, kube.Kind{GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("Deployment")}),
		toObject(t, limits, kube.Kind{GroupVersionKind: kube.LimitRangeKind.WithVersion("v1")}),
	}, nil, fn.Options{})
	if result.Failed() {
		t.Fatal(result.Findings)
	}
	return result.VPAs()[0].Spec
}

// The oracles are VPA's own code and the API server, and no forecast of ours.
func TestABuiltInProfileDoesNoHarmToAnyWorkload(t *testing.T) {
	c := testcluster.Own(t, testcluster.Options{})
	resized := map[corev1.PodQOSClass]int{}
	seeded.Check(t, func(r *rapid.T) {
		workload, limits := drawWorkload(r), drawRange(r)
		if seeded.OneIn(r, 3) {
			limits.Spec.Limits = nil
		}
		spec := renderVPA(r, workload, limits)
		written := &corev1.Pod{Spec: workload.Spec.Template.Spec}
		written.ObjectMeta = metav1.ObjectMeta{Name: "web", Namespace: c.Namespace(t),
			Annotations: map[string]string{"a": "b"}}
		limits.Namespace = written.Namespace
		check(r, c.Client.Create(t.Context(), limits))
		if c.Client.Create(t.Context(), written, client.DryRunAll) != nil ||
			policy.ModeOf(&spec) == vpav1.UpdateModeOff {
			return
		}
		for range 8 {
			vpa := recommendedVPA(r, written, spec, func() corev1.ResourceList { return amounts(r, 1, 1, 7, 23, 500) })
			pod := resizedByVPA(r, written, vpa, limits)
			if pod == nil {
				r.Fatalf("VPA panics with %s", toJSON(r, spec))
				return
			}
			pod.Status = corev1.PodStatus{}
			if harm := harmOf(written, pod, c.Client.Create(t.Context(), pod, client.DryRunAll)); harm != "" {
				r.Fatalf("%s:\n%s\n%s\n%s\n%s", harm, toJSON(r, limits.Spec), toJSON(r, written.Spec), toJSON(r, vpa),
					toJSON(r, pod.Spec))
			}
		}
		resized[written.Status.QOSClass]++
	})
	if resized[corev1.PodQOSGuaranteed] < 10 || resized[corev1.PodQOSBurstable] < 10 {
		t.Errorf("too few VPAs act to mean anything: %v", resized)
	}
}

func harmOf(before, after *corev1.Pod, refusal error) string {
	if refusal != nil {
		return refusal.Error()
	}
	if class := before.Status.QOSClass; class != corev1.PodQOSBestEffort && after.Status.QOSClass != class {
		return "the QoS class changes"
	}
	for i, c := range before.Spec.Containers {
		for name, limit := range c.Resources.Limits {
			if limit.Cmp(after.Spec.Containers[i].Resources.Limits[name]) > 0 {
				return "a limit falls"
			}
		}
	}
	return ""
}
