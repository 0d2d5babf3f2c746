package testcluster

import (
	"cmp"
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// metricsDefinition stands in for the metrics server: the recommender and the HPA list its objects as their samples.
const metricsDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pods.metrics.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
spec:
  group: metrics.k8s.io
  scope: Namespaced
  names: {kind: PodMetrics, plural: pods, singular: podmetrics}
  versions:
  - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// The annotations of a pod that say what each of its containers uses. By default that is 200m and 400Mi.
const (
	usedCPU    = "usage.test/cpu"
	usedMemory = "usage.test/memory"
)

// RunPods plays the scheduler and the kubelet of one node until the test ends. Each pod runs at once, with a sample of its usage.
func (c *Cluster) RunPods(t testing.TB) {
	t.Helper()
	c.Apply(t, "", "{apiVersion: v1, kind: Node, metadata: {name: "+nodeName+"}}")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	if err := c.Client.Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"taints": null}}`))); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(c.Config), time.Second)
	// Whatever fails is tried again at the next resync.
	tend := func(o any) { _ = c.tend(ctx, o.(*corev1.Pod).DeepCopy()) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: tend, UpdateFunc: func(_, o any) { tend(o) }}
	if _, err := factory.Core().V1().Pods().Informer().AddEventHandler(handler); err != nil {
		t.Error(err)
	}
	factory.Start(ctx.Done())
	t.Cleanup(func() {
		stop()
		factory.Shutdown()
	})
}

const nodeName = "node"

// tend takes a pod one step on.
func (c *Cluster) tend(ctx context.Context, pod *corev1.Pod) error {
	switch {
	case pod.DeletionTimestamp != nil && pod.Status.Phase == corev1.PodRunning:
		pod.Status.Phase, pod.Status.Conditions = corev1.PodFailed, nil
		return c.Client.Status().Update(ctx, pod)
	case pod.DeletionTimestamp != nil:
		return c.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case pod.Spec.NodeName == "":
		return c.Client.SubResource("binding").Create(ctx, pod, &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Name: nodeName}})
	case pod.Status.Phase != corev1.PodPending:
		return nil
	}
	if err := c.sample(ctx, pod); err != nil {
		return err
	}
	return c.Client.Status().Update(ctx, started(pod))
}

// started dates the start back: on as little history as a test has, the updater touches no pod that is under half a day old.
func started(pod *corev1.Pod) *corev1.Pod {
	yesterday := metav1.NewTime(time.Now().Add(-24 * time.Hour))
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &yesterday
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: yesterday}}
	return pod
}

func (c *Cluster) sample(ctx context.Context, pod *corev1.Pod) error {
	sample := &metricsv1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  metav1.Now(), Window: metav1.Duration{Duration: time.Minute},
	}
	for _, container := range pod.Spec.Containers {
		sample.Containers = append(sample.Containers, metricsv1.ContainerMetrics{Name: container.Name, Usage: corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(cmp.Or(pod.Annotations[usedCPU], "200m")),
			corev1.ResourceMemory: resource.MustParse(cmp.Or(pod.Annotations[usedMemory], "400Mi")),
		}})
	}
	sample.SetGroupVersionKind(Samples().GroupVersionKind())
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(sample)
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &unstructured.Unstructured{Object: fields}))
}

// Samples returns an empty object of the kind that holds a pod's usage.
func Samples() *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(metricsv1.SchemeGroupVersion.WithKind("PodMetrics"))
	return o
}
