package recommend

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testdump"
	metrics "github.com/vpagen/vpagen/internal/testing/testmetrics"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// A scaled workload has four pods. Each has the app, a native sidecar, and a proxy that is injected.
type scaled struct {
	name, spec string
	// usual and busiest are the app's millicores in the history. loads are those that the controller is fed.
	usual, busiest float64
	loads          []int
	// isQuiet is true if it never came near scaling.
	isQuiet bool
}

const (
	scaledPods       = 4
	scaledDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 4
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      initContainers: [{name: mesh, image: a, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 64Mi}}}]
      containers: [{name: app, image: a, resources: {requests: {cpu: 1, memory: 1Gi}}}]
`
	scaledHPA = `kind: HorizontalPodAutoscaler
metadata: {name: %[1]s}
%[2]s
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  minReplicas: 4
  maxReplicas: 8
`
)

func byMetric(source, key, more string) string {
	return fmt.Sprintf("apiVersion: autoscaling/v2\nspec:\n  metrics: [{type: %s, %s: {%s, "+
		"target: {type: Utilization, averageUtilization: 40}}}]", source, key, more)
}

var scaledCases = []scaled{
	{"pod", byMetric("Resource", "resource", "name: cpu"), 300, 600, []int{400, 520, 700, 900}, false},
	{"container", byMetric("ContainerResource", "containerResource", "name: cpu, container: app"), 300, 600,
		[]int{350, 470, 650}, false},
	{"v1", "apiVersion: autoscaling/v1\nspec:\n  targetCPUUtilizationPercentage: 40", 300, 600, []int{400, 700}, false},
	{"memory", byMetric("Resource", "resource", "name: memory"), 300, 300, []int{350, 500, 700}, false},
	{"raised", byMetric("Resource", "resource", "name: cpu"), 1500, 1500, []int{400, 700}, false},
	{"quiet", byMetric("Resource", "resource", "name: cpu"), 100, 250, []int{100, 250}, true},
}

func (s scaled) history() metrics.Workload {
	small := metrics.Steady(20)
	return metrics.Workload{Namespace: "shop", Name: s.name, Containers: []metrics.Container{
		{Name: "app", CPU: metrics.Steady(s.usual).With(s.busiest, metrics.Day, time.Hour),
			Memory: metrics.Steady(500)},
		{Name: "mesh", CPU: small, Memory: small}, {Name: "proxy", CPU: small, Memory: small},
	}}
}

// runScaled starts a Deployment's pods, whose app uses a load in both millicores and Mi, and then its HPA.
func runScaled(t *testing.T, c *testcluster.Cluster, namespace, deployment, hpa string, load int) {
	var d appsv1.Deployment
	if err := yaml.Unmarshal([]byte(deployment), &d); err != nil {
		t.Fatal(err)
	}
	c.Apply(t, namespace, deployment)
	proxy := d.Spec.Template.Spec.InitContainers[0]
	longAgo := metav1.NewTime(time.Now().Add(-time.Hour))
	proxy.Name, proxy.RestartPolicy = "proxy", nil
	d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, proxy)
	for i := range scaledPods {
		pod := &corev1.Pod{Spec: d.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: fmt.Sprint(d.Name, "-r0-p", i),
			Labels: map[string]string{"app": d.Name, "pod-template-hash": "r0"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: d.Name + "-r0", UID: "1", Controller: new(true)},
			},
		}}
		err := c.Client.Create(t.Context(), pod)
		pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &longAgo
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: longAgo},
		}
		if err := cmp.Or(err, c.Client.Status().Update(t.Context(), pod)); err != nil {
			t.Fatal(err)
		}
		c.Apply(t, namespace, fmt.Sprintf(`{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics,
			metadata: {name: %s, labels: {app: %s}}, timestamp: %q, window: 1m, containers: [
			{name: app, usage: {cpu: %[4]dm, memory: %[4]dMi}},
			{name: mesh, usage: {cpu: 20m, memory: 20Mi}}, {name: proxy, usage: {cpu: 20m, memory: 20Mi}}]}`,
			pod.Name, d.Name, time.Now().UTC().Format(time.RFC3339), load))
	}
	c.Apply(t, namespace, hpa)
}

// replicasAsked waits for the controller's answer. No pod is ever added, so that stays the same.
func replicasAsked(t *testing.T, c *testcluster.Cluster, namespace, name string) int32 {
	var hpa autoscalingv2.HorizontalPodAutoscaler
	testtools.Eventually(t, "the HPA has measured "+name, func() bool {
		err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &hpa)
		return err == nil &&
			slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
				return c.Type == autoscalingv2.ScalingActive && c.Status == corev1.ConditionTrue
			})
	})
	return hpa.Status.DesiredReplicas
}

// The cluster has no VPA, nor its CRDs.
func TestTheRealHPAControllerAsksForNoMorePods(t *testing.T) {
	t.Parallel()
	testtools.Need(t, "kube-controller-manager")
	c := testcluster.Own(t, testcluster.Options{WithoutCRDs: true, Pods: true})
	folder := t.TempDir()
	c.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	var histories []metrics.Workload
	files := func(s scaled) (deployment, hpa string) {
		return filepath.Join(folder, s.name+".yaml"), filepath.Join(folder, s.name+"-hpa.yaml")
	}
	for _, s := range scaledCases {
		deployment, hpa := files(s)
		testtools.WriteFile(t, deployment, fmt.Sprintf(scaledDeployment, s.name))
		testtools.WriteFile(t, hpa, fmt.Sprintf(scaledHPA, s.name, s.spec))
		runScaled(t, c, "shop", testtools.ReadFile(t, deployment), testtools.ReadFile(t, hpa), 0)
		histories = append(histories, s.history())
	}
	testtools.MustRun(t, c.Command(testtools.Vpactl(t), "rightsize", folder, "-n", "shop", "--write",
		"--prometheus", metrics.Prometheus(t, histories), "--as-of", testdump.Date))

	// Each load has a namespace for before, one for after, and one for the new request with the old target.
	var checks []func()
	for _, s := range scaledCases {
		deployment, hpa := files(s)
		old := fmt.Sprintf(scaledDeployment, s.name)
		oldHPA := fmt.Sprintf(scaledHPA, s.name, s.spec)
		next, nextHPA := testtools.ReadFile(t, deployment), testtools.ReadFile(t, hpa)
		if strings.Contains(next, "cpu: 1,") || (nextHPA == oldHPA) != s.isQuiet {
			t.Fatalf("it has become\n%s%s", next, nextHPA)
		}
		for i, load := range s.loads {
			var namespaces []string
			for _, pair := range [][2]string{{old, oldHPA}, {next, nextHPA}, {next, oldHPA}} {
				namespaces = append(namespaces, c.Namespace(t))
				runScaled(t, c, namespaces[len(namespaces)-1], pair[0], pair[1], load)
			}
			checks = append(checks, func() {
				asked := func(i int) int32 { return replicasAsked(t, c, namespaces[i], s.name) }
				before, after, halfDone := asked(0), asked(1), asked(2)
				t.Logf("%s at %d: %d before, %d after, %d with only the request", s.name, load, before, after, halfDone)
				if after != before || i == 1 && !s.isQuiet && halfDone == before {
					t.Fail()
				}
			})
		}
	}
	c.RunControllers(t, "horizontalpodautoscaling")
	for _, check := range checks {
		check()
	}
}
