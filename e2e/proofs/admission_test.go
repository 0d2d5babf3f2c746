package proofs

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admissionresource "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/features"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/limitrange"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/client-go/informers"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/admission"
	"github.com/vpagen/vpagen/internal/kube/policy"
	"github.com/vpagen/vpagen/internal/testing/seeded"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// amounts gives each resource an amount about once in oneIn draws: one of the multiples of 50m or 50Mi.
func amounts(t *rapid.T, oneIn int, multiples ...int64) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range kube.Resources {
		n := 50 * seeded.OneOf(t, multiples...)
		if !seeded.OneIn(t, oneIn) {
			continue
		}
		if name == corev1.ResourceCPU {
			list[name] = *resource.NewMilliQuantity(n, resource.DecimalSI)
		} else {
			list[name] = *resource.NewQuantity(n<<20, resource.BinarySI)
		}
	}
	return list
}

func drawPod(t *rapid.T) *corev1.Pod {
	container := func(name string) corev1.Container {
		resources := corev1.ResourceRequirements{Requests: amounts(t, 2, 3, 5, 8), Limits: amounts(t, 2, 8, 13)}
		return corev1.Container{Name: name, Image: name, Resources: resources}
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{"a": "b"}}}
	for _, name := range []string{"app", "log"}[:seeded.OneOf(t, 1, 2)] {
		pod.Spec.Containers = append(pod.Spec.Containers, container(name))
	}
	if seeded.OneIn(t, 3) {
		pod.Spec.InitContainers = []corev1.Container{container("init")}
		pod.Spec.InitContainers[0].RestartPolicy = seeded.OneOf(t, nil, new(corev1.ContainerRestartPolicyAlways))
	}
	return pod
}

func drawRange(t *rapid.T) *corev1.LimitRange {
	ratio := seeded.OneOf(t, nil, nil, corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("4500m")})
	limits := []corev1.LimitRangeItem{{
		Type:                 corev1.LimitTypeContainer,
		Min:                  amounts(t, 3, 1, 3),
		Max:                  amounts(t, 2, 15, 40),
		Default:              amounts(t, 3, 8, 13),
		MaxLimitRequestRatio: ratio,
	}}
	if seeded.OneIn(t, 2) {
		limits = append(limits, corev1.LimitRangeItem{
			Type: corev1.LimitTypePod,
			Min:  amounts(t, 2, 3, 7),
			Max:  amounts(t, 2, 30, 60),
		})
	}
	return &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "range"}, Spec: corev1.LimitRangeSpec{Limits: limits}}
}

func drawSpec(t *rapid.T) vpav1.VerticalPodAutoscalerSpec {
	var policies []vpav1.ContainerResourcePolicy
	for _, name := range []string{"*", "log"} {
		policies = append(policies, vpav1.ContainerResourcePolicy{
			ContainerName:       name,
			MinAllowed:          amounts(t, 2, 1, 6, 17),
			MaxAllowed:          amounts(t, 2, 17, 70),
			ControlledValues:    seeded.OneOf(t, nil, new(vpav1.ContainerControlledValuesRequestsOnly)),
			ControlledResources: seeded.OneOf(t, nil, nil, &[]corev1.ResourceName{corev1.ResourceMemory}),
		})
	}
	if seeded.OneIn(t, 4) {
		policies[1] = vpav1.ContainerResourcePolicy{ContainerName: "log", Mode: new(vpav1.ContainerScalingModeOff)}
	}
	spec := vpav1.VerticalPodAutoscalerSpec{ResourcePolicy: &vpav1.PodResourcePolicy{ContainerPolicies: policies}}
	if seeded.OneIn(t, 5) {
		spec.StartupBoost = &vpav1.StartupBoost{
			CPU: &vpav1.GenericStartupBoost{Type: vpav1.FactorStartupBoostType, Factor: new(int32(3))},
		}
		mode := seeded.OneOf(t, vpav1.UpdateModeOff, vpav1.UpdateModeInitial)
		spec.UpdatePolicy = &vpav1.PodUpdatePolicy{UpdateMode: &mode}
	}
	return spec
}

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toJSON(t *rapid.T, value any) []byte {
	text, err := json.Marshal(value)
	check(t, err)
	return text
}

// toObject reads a typed object as vpagen would.
func toObject(t *rapid.T, object any, kind kube.Kind) *kube.Object {
	o, _, err := kube.ReadJSON(toJSON(t, object), kind.GroupVersionKind)
	check(t, err)
	return o
}

func sizesOf(t *rapid.T, pod *corev1.Pod, ranges admission.Ranges) admission.Pod {
	controller := corev1.ReplicationController{
		ObjectMeta: pod.ObjectMeta,
		Spec:       corev1.ReplicationControllerSpec{Template: &corev1.PodTemplateSpec{Spec: pod.Spec}},
	}
	kind, _ := kube.BuiltinKind(kube.ReplicationControllerKind)
	return admission.NewPod(toObject(t, controller, kind).Pods.Template(kube.DefaultPodTemplate), ranges)
}

// diffSizes compares a pod's requests and limits with a forecast.
func diffSizes(t *rapid.T, pod *corev1.Pod, forecast admission.Pod) string {
	return cmp.Diff(sizesOf(t, pod, nil), forecast, cmp.AllowUnexported(admission.Container{}))
}

// recommendedVPA returns a VPA that recommends a target for each container, after the recommender's capping.
func recommendedVPA(
	t *rapid.T, pod *corev1.Pod, spec vpav1.VerticalPodAutoscalerSpec, targetOf func() corev1.ResourceList,
) *vpav1.VerticalPodAutoscaler {
	var containers []vpav1.RecommendedContainerResources
	for _, c := range pod.Spec.Containers {
		own, target := corev1.ResourceList{}, targetOf()
		for _, name := range policy.Controlled(policy.For(&spec, c.Name)) {
			own[name] = target[name]
		}
		if len(own) > 0 {
			containers = append(containers, vpav1.RecommendedContainerResources{
				ContainerName: c.Name,
				Target:        own,
				LowerBound:    own.DeepCopy(),
				UpperBound:    own.DeepCopy(),
			})
		}
	}
	recommendation := &vpav1.RecommendedPodResources{ContainerRecommendations: containers}
	capped, err := vpautil.ApplyVPAPolicy(recommendation, spec.ResourcePolicy, nil)
	check(t, err)
	return &vpav1.VerticalPodAutoscaler{Spec: spec, Status: vpav1.VerticalPodAutoscalerStatus{Recommendation: capped}}
}

// resizedByVPA applies the admission controller's patches to a copy of the pod. It returns nil if VPA panics.
func resizedByVPA(t *rapid.T, pod *corev1.Pod, vpa *vpav1.VerticalPodAutoscaler, r *corev1.LimitRange) *corev1.Pod {
	factory := informers.NewSharedInformerFactory(nil, 0)
	ranges, err := limitrange.NewLimitsRangeCalculator(factory)
	check(t, err)
	check(t, factory.Core().V1().LimitRanges().Informer().GetIndexer().Add(r))
	var records []admissionresource.PatchRecord
	if panics(func() { records, err = testcluster.ResourcePatches(ranges).CalculatePatches(pod.DeepCopy(), vpa) }) {
		return nil
	}
	check(t, err)
	patch, err := jsonpatch.DecodePatch(toJSON(t, records))
	check(t, err)
	text, err := patch.Apply(toJSON(t, pod))
	check(t, err)
	resized := &corev1.Pod{}
	check(t, json.Unmarshal(text, resized))
	return resized
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

// The oracles are the API server, for defaults, refusals and the QoS class, and VPA's own code, for the sizes.
func TestTheForecastIsWhatTheClusterDoes(t *testing.T) {
	c := testcluster.Own(t, testcluster.Options{})
	if err := features.MutableFeatureGate.Set("CPUStartupBoost=true"); err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]int{}
	seeded.Check(t, func(r *rapid.T) {
		pod := drawPod(r)
		limits := drawRange(r)
		spec := drawSpec(r)
		target := amounts(r, 1, 1, 7, 23, 500)
		kind := kube.Kind{GroupVersionKind: kube.LimitRangeKind.WithVersion("v1")}
		ranges := admission.Ranges{toObject(r, limits, kind)}
		pod.Namespace = c.Namespace(t)
		limits.Namespace = pod.Namespace
		check(r, c.Client.Create(t.Context(), limits))
		admits := func(stage string, sent *corev1.Pod, forecast admission.Pod) bool {
			err := c.Client.Create(t.Context(), sent, client.DryRunAll)
			refusals := ranges.Refusals(forecast, corev1.ResourceCPU)
			refusals = append(refusals, ranges.Refusals(forecast, corev1.ResourceMemory)...)
			if (err != nil) != (len(refusals) > 0) {
				r.Fatalf("%s: the server says %v, and the forecast %+v", stage, err, refusals)
			}
			diff := diffSizes(r, sent, forecast)
			if err == nil && (diff != "" || sent.Status.QOSClass != forecast.QoS()) {
				r.Fatalf("%s: class %s, forecast %s (-cluster +forecast):\n%s",
					stage, sent.Status.QOSClass, forecast.QoS(), diff)
			}
			outcomes[fmt.Sprint(stage, " ", err == nil)]++
			return err == nil
		}
		written := sizesOf(r, pod, ranges)
		if !admits("written", pod, written) {
			return
		}
		resizer := admission.Resizer{Spec: &spec, Ranges: ranges}
		wanted := func(_ string, name corev1.ResourceName) admission.Amount {
			return admission.AmountOf(name, target[name])
		}
		forecast := resizer.Resize(written, wanted)
		resized := resizedByVPA(r, pod, recommendedVPA(r, pod, spec, func() corev1.ResourceList {
			return target
		}), limits)
		if container := resizer.PanicsOn(written, wanted); (resized == nil) != (container != "") {
			r.Fatalf("VPA makes %+v, and the forecast has it panic on %q", resized, container)
		}
		if resized == nil {
			return
		}
		if diff := diffSizes(r, resized, forecast); diff != "" {
			r.Fatalf("(-VPA +forecast):\n%s", diff)
		}
		resized.Status = corev1.PodStatus{}
		admits("resized", resized, forecast)
	})
	if len(outcomes) < 4 {
		t.Errorf("the cases do not reach every outcome: %v", outcomes)
	}
}
