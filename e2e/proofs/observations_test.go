package proofs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube/admission"
)

// looks are what a proof can observe. A container uses 200m and 400Mi unless its pod says otherwise,
// for which VPA recommends 247m and 489Mi.
var looks = map[string]func(*scene) string{
	"vpas":        (*scene).accepted,
	"recommended": (*scene).recommended,
	"pods":        (*scene).fates,
	"sampled":     (*scene).sampled,
	"classes":     (*scene).classes,
	"next-pod":    (*scene).nextPod,
	"checkpoints": (*scene).checkpoints,
	"job":         (*scene).job,
	"replicas":    (*scene).replicas,
	"release":     (*scene).afterRelease,
}

func (s *scene) accepted() string {
	return fmt.Sprintf("%d taken, %d refused", len(s.vpas()), len(s.refusals))
}

func memory(list corev1.ResourceList) string {
	return admission.AmountOf(corev1.ResourceMemory, *list.Memory()).Text(corev1.ResourceMemory)
}

// recommended gives the memory target of each container.
func (s *scene) recommended() string {
	var targets []string
	for _, vpa := range s.vpas() {
		for _, c := range cmp.Or(vpa.Status.Recommendation, &vpav1.RecommendedPodResources{}).ContainerRecommendations {
			targets = append(targets, c.ContainerName+" "+memory(c.Target))
		}
	}
	return cmp.Or(strings.Join(targets, ", "), "nothing")
}

// fates says what became of the pods that ran before there was a VPA.
func (s *scene) fates() string {
	now := s.pods()
	var fates []string
	for _, old := range s.before {
		switch i := slices.IndexFunc(now, func(p corev1.Pod) bool { return p.UID == old.UID }); {
		case i < 0:
			fates = append(fates, "evicted")
		case equality.Semantic.DeepEqual(now[i].Spec.Containers, old.Spec.Containers):
			fates = append(fates, "untouched")
		default:
			fates = append(fates, "resized")
		}
	}
	return tally(fates)
}

func (s *scene) classes() string {
	var classes []string
	for _, pod := range s.pods() {
		classes = append(classes, string(pod.Status.QOSClass))
	}
	return tally(classes)
}

var refusalCause = regexp.MustCompile(`exceeded quota|(maximum|minimum) \w+ usage per \w+|ratio per \w+|aggregate container requests|failed calling webhook`)

// nextPod says what the cluster makes of one more pod like the first: its memory, as request/limit, or why it is refused.
func (s *scene) nextPod() string {
	old := s.before[0]
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "next", Labels: old.Labels, OwnerReferences: old.OwnerReferences},
		Spec:       *old.Spec.DeepCopy(),
	}
	if err := s.Client.Create(s.t.Context(), pod, client.DryRunAll); err != nil {
		return "refused: " + cmp.Or(refusalCause.FindString(err.Error()), err.Error())
	}
	resources := pod.Spec.Containers[0].Resources
	return strings.TrimSuffix(memory(resources.Requests)+"/"+memory(resources.Limits), "/0")
}

func (s *scene) checkpoints() string {
	var list vpav1.VerticalPodAutoscalerCheckpointList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return fmt.Sprint(len(list.Items), " checkpoints")
}

func (s *scene) job() string {
	var list batchv1.JobList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	if slices.ContainsFunc(list.Items[0].Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed }) {
		return "failed"
	}
	return "running"
}

// replicas says how many the HPA wants.
func (s *scene) replicas() string {
	var list autoscalingv2.HorizontalPodAutoscalerList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	if hpa := list.Items[0]; hpa.Status.DesiredReplicas > *hpa.Spec.MinReplicas {
		return "scaled out"
	} else if len(hpa.Status.CurrentMetrics) == 0 {
		return "unmeasured"
	}
	return "steady"
}

// afterRelease is recommended, after a release whose pods have so far used little. Its first call makes that release.
func (s *scene) afterRelease() string {
	if !s.isReleased && s.recommended() != "nothing" {
		s.isReleased = true
		next := decode(s.t, strings.NewReplacer("v1.0", "v2.0", "memory: 2Gi", "memory: 400Mi").Replace(s.rendered))
		s.must(s.apply(next[0]))
		s.start(next[0])
	}
	if !slices.ContainsFunc(s.pods(), func(p corev1.Pod) bool {
		return p.Annotations["usage.test/memory"] == "400Mi" && p.Status.Phase == corev1.PodRunning
	}) {
		return "not released"
	}
	return s.recommended()
}
