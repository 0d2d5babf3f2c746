package live

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/finding"
	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/yaml"
)

// typeOf has the kinds that evidence is read from.
var typeOf = map[string]reflect.Type{
	kube.DeploymentKind.String(): reflect.TypeFor[appsv1.Deployment](),
	"StatefulSet.apps":           reflect.TypeFor[appsv1.StatefulSet](),
	kube.DaemonSetKind.String():  reflect.TypeFor[appsv1.DaemonSet](),
	kube.JobKind.String():        reflect.TypeFor[batchv1.Job](),
	kube.CronJobKind.String():    reflect.TypeFor[batchv1.CronJob](),
	kube.PodKind.String():        reflect.TypeFor[corev1.Pod](),
	kube.NodeKind.String():       reflect.TypeFor[corev1.Node](),
	kube.NamespaceKind.String():  reflect.TypeFor[corev1.Namespace](),
	kube.LimitRangeKind.String(): reflect.TypeFor[corev1.LimitRange](),
	kube.QuotaKind.String():      reflect.TypeFor[corev1.ResourceQuota](),
	kube.BudgetKind.String():     reflect.TypeFor[policyv1.PodDisruptionBudget](),
	kube.HPAKind.String():        reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](),
	kube.VPAKind.String():        reflect.TypeFor[vpav1.VerticalPodAutoscaler](),
	kube.CheckpointKind.String(): reflect.TypeFor[vpav1.VerticalPodAutoscalerCheckpoint](),
}

const saveAgain = "save the dump again, and leave it as kubectl writes it"

// checkTypes refuses what no API server would have stored. It would read as missing, and so hide a peak or a kill.
func checkTypes(o *kube.Object, root *yaml.Node) error {
	t := typeOf[o.GroupKind().String()]
	if t == nil {
		return nil
	}
	if m := yaml.MisfitOf(root, t); m != nil {
		at := finding.Position{File: o.Position.File, Line: m.Line}
		return o.Errorf(at, "%s must be %s", m.Path, m.Wanted).WithFix(saveAgain)
	}
	return nil
}
