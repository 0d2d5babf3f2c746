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

// observations are what a proof can name under look. A container uses 200m and 400Mi unless its pod says otherwise,
// for which VPA recommends 247m and 489Mi.
var observations = map[string]func(*scenario) string{
	"vpas":        (*scenario).accepted,
	"recommended": (*scenario).recommended,
	"pods":        (*scenario).podChanges,
	"sampled":     (*scenario).sampled,
	"classes":     (*scenario).classes,
	"running":     (*scenario).running,
	"next-cpu":    (*scenario).nextCPU,
	"next-pod":    (*scenario).nextPod,
	"checkpoints": (*scenario).checkpoints,
	"job":         (*scenario).job,
	"replicas":    (*scenario).replicas,
	"release":     (*scenario).afterRelease,
}

func (s *scenario) accepted() string {
	return fmt.Sprintf("%d taken, %d refused", len(s.vpas()), len(s.refusals))
}

func memory(list corev1.ResourceList) string {
	return admission.AmountOf(corev1.ResourceMemory, *list.Memory()).Text(corev1.ResourceMemory)
}

// recommended gives the memory target of each container.
func (s *scenario) recommended() string {
	var targets []string
	for _, vpa := range s.vpas() {
		for _, c := range cmp.Or(vpa.Status.Recommendation, &vpav1.RecommendedPodResources{}).ContainerRecommendations {
			targets = append(targets, c.ContainerName+" "+memory(c.Target))
		}
	}
	return cmp.Or(strings.Join(targets, ", "), "nothing")
}

// podChanges says what became of the pods that ran before there was a VPA.
func (s *scenario) podChanges() string {
	now := s.pods()
	var changes []string
	for _, old := range s.before {
		switch i := slices.IndexFunc(now, func(p corev1.Pod) bool { return p.UID == old.UID }); {
		case i < 0:
			changes = append(changes, "evicted")
		case equality.Semantic.DeepEqual(now[i].Spec.Containers, old.Spec.Containers):
			changes = append(changes, "untouched")
		default:
			changes = append(changes, "resized")
		}
	}
	return countWords(changes)
}

func (s *scenario) classes() string {
	var classes []string
	for _, pod := range s.pods() {
		classes = append(classes, string(pod.Status.QOSClass))
	}
	return countWords(classes)
}

var refusalCause = regexp.MustCompile(
	`exceeded quota|(maximum|minimum) \w+ usage per \w+|ratio per \w+|` +
		`aggregate container requests|failed calling webhook`)

// dryRunPod sends a pod like the given one through admission, and returns it as it would be created.
func (s *scenario) dryRunPod(like corev1.Pod) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       s.namespace,
			Name:            "next",
			Labels:          like.Labels,
			OwnerReferences: like.OwnerReferences,
		},
		Spec: *like.Spec.DeepCopy(),
	}
	err := s.Client.Create(s.t.Context(), pod, client.DryRunAll)
	return pod, err
}

// nextPod gives the memory of one more pod like the first, as request/limit, or says why it is refused.
func (s *scenario) nextPod() string {
	pod, err := s.dryRunPod(s.before[0])
	if err != nil {
		return "refused: " + cmp.Or(refusalCause.FindString(err.Error()), err.Error())
	}
	resources := pod.Spec.Containers[0].Resources
	return strings.TrimSuffix(memory(resources.Requests)+"/"+memory(resources.Limits), "/0")
}

// nextCPU gives the cpu of one more pod, as request/limit.
func (s *scenario) nextCPU() string {
	pod, err := s.dryRunPod(s.before[0])
	s.must(err)
	resources := pod.Spec.Containers[0].Resources
	return resources.Requests.Cpu().String() + "/" + resources.Limits.Cpu().String()
}

// running gives the memory of the pods, as request/limit.
func (s *scenario) running() string {
	var sizes []string
	for _, pod := range s.pods() {
		resources := pod.Spec.Containers[0].Resources
		sizes = append(sizes, memory(resources.Requests)+"/"+memory(resources.Limits))
	}
	return countWords(sizes)
}

func (s *scenario) checkpoints() string {
	var list vpav1.VerticalPodAutoscalerCheckpointList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return fmt.Sprint(len(list.Items), " checkpoints")
}

func (s *scenario) job() string {
	var list batchv1.JobList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	isFailed := func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed }
	if slices.ContainsFunc(list.Items[0].Status.Conditions, isFailed) {
		return "failed"
	}
	return "running"
}

// replicas says how many the HPA wants.
func (s *scenario) replicas() string {
	var list autoscalingv2.HorizontalPodAutoscalerList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	switch hpa := list.Items[0]; {
	case hpa.Status.DesiredReplicas > *hpa.Spec.MinReplicas:
		return "scaled out"
	case len(hpa.Status.CurrentMetrics) == 0:
		return "unmeasured"
	default:
		return "steady"
	}
}

// afterRelease gives the recommendation after a second release, whose pods have so far used little.
// It deploys that release as soon as the first has a recommendation.
func (s *scenario) afterRelease() string {
	if !s.isReleased && s.recommended() != "nothing" {
		s.isReleased = true
		next := decode(s.t, strings.NewReplacer("v1.0", "v2.0", "memory: 2Gi", "memory: 400Mi").Replace(s.rendered))
		s.must(s.apply(next[0]))
		s.start(next[0])
	}
	runsRelease := func(p corev1.Pod) bool {
		return p.Annotations["usage.test/memory"] == "400Mi" && p.Status.Phase == corev1.PodRunning
	}
	if !slices.ContainsFunc(s.pods(), runsRelease) {
		return "not released"
	}
	return s.recommended()
}
