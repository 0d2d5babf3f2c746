package testcluster

import (
	"cmp"
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/parallel"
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
  - {name: v1beta1, served: true, storage: true, schema: ` + anySchema + `}
`

const anySchema = `{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`

// The annotations of a pod that say what each of its containers uses. By default that is 200m and 400Mi.
const (
	usedCPU    = "usage.test/cpu"
	usedMemory = "usage.test/memory"
)

const nodeName = "node"

// RunPods plays the scheduler and the kubelet of one node until the test ends.
// Each pod runs at once, with a sample of its usage.
func (c *Cluster) RunPods(t testing.TB) {
	t.Helper()
	c.Apply(t, "", "{apiVersion: v1, kind: Node, metadata: {name: "+nodeName+"}}")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}
	untaint := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"taints": null}}`))
	if err := c.Client.Patch(t.Context(), node, untaint); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(c.Config), 0)
	lister := factory.Core().V1().Pods().Lister()
	factory.Start(ctx.Done())
	var running sync.WaitGroup
	// Poll the cache: a queue of pod events would fall ever further behind on a busy machine.
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			pods, _ := lister.List(labels.Everything()) // a cache does not fail
			// Whatever fails is tried again in the next round.
			parallel.Each(len(pods), 8, func(i int) { _ = c.syncPod(ctx, pods[i]) })
		}
	})
	t.Cleanup(func() {
		stop()
		running.Wait()
		factory.Shutdown()
	})
}

// syncPod moves a pod to its next state: bound, running, stopped or deleted.
func (c *Cluster) syncPod(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodPending {
		return nil
	}
	pod = pod.DeepCopy()
	switch {
	case pod.DeletionTimestamp != nil && pod.Status.Phase == corev1.PodRunning:
		pod.Status.Phase = corev1.PodFailed
		pod.Status.Conditions = nil
		return c.Client.Status().Update(ctx, pod)
	case pod.DeletionTimestamp != nil:
		return c.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	case pod.Spec.NodeName == "":
		binding := &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Name: nodeName}}
		return c.Client.SubResource("binding").Create(ctx, pod, binding)
	}
	if err := c.createSample(ctx, pod); err != nil {
		return err
	}
	markRunning(pod)
	return c.Client.Status().Update(ctx, pod)
}

// markRunning backdates the start. With as little history as a test has, the updater leaves a pod alone until it is
// half a day old.
func markRunning(pod *corev1.Pod) {
	yesterday := metav1.NewTime(time.Now().Add(-24 * time.Hour))
	pod.Status.Phase = corev1.PodRunning
	pod.Status.StartTime = &yesterday
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: yesterday},
	}
}

func (c *Cluster) createSample(ctx context.Context, pod *corev1.Pod) error {
	sample := &metricsv1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  metav1.Now(),
		Window:     metav1.Duration{Duration: time.Minute},
	}
	for _, container := range pod.Spec.Containers {
		usage := corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse(cmp.Or(pod.Annotations[usedCPU], "200m")),
			corev1.ResourceMemory: resource.MustParse(cmp.Or(pod.Annotations[usedMemory], "400Mi")),
		}
		sample.Containers = append(sample.Containers, metricsv1.ContainerMetrics{Name: container.Name, Usage: usage})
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
