package proofs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/kube"
	"github.com/vpagen/vpagen/internal/kube/manifest"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

// A scene is a render, deployed into a namespace of its own. Its workloads run before their VPAs come.
type scene struct {
	*stage
	t         *testing.T
	namespace string
	objects   []*unstructured.Unstructured
	// before has the pods as they ran with no VPA.
	before []corev1.Pod
	// refusals has the errors of the VPAs that the cluster did not take.
	refusals []string
	uids     map[string]types.UID
	// rendered is the text of objects, and isReleased says that a second version of it is deployed.
	rendered   string
	isReleased bool
}

func (s *stage) newScene(t *testing.T, rendered string) *scene {
	t.Helper()
	sc := &scene{stage: s, t: t, namespace: s.Namespace(t), rendered: rendered, objects: decode(t, rendered), uids: map[string]types.UID{}}
	sc.deployWorkloads()
	sc.before = sc.pods()
	sc.deployVPAs()
	// The recommender and the updater go through every VPA at each pass.
	t.Cleanup(func() {
		_ = s.Client.DeleteAllOf(context.Background(), &vpav1.VerticalPodAutoscaler{}, client.InNamespace(sc.namespace)) // only to save time
	})
	return sc
}

// decode leaves out the CRDs, which the cluster has already, and the Namespaces.
func decode(t *testing.T, rendered string) (objects []*unstructured.Unstructured) {
	t.Helper()
	documents, err := manifest.Reader{}.Read("rendered", []byte(rendered))
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range manifest.Items(documents) {
		text, err := yaml.JSON(item.Tree(), yaml.Kubectl)
		o := &unstructured.Unstructured{}
		if err := errors.Join(err, o.UnmarshalJSON(text)); err != nil {
			t.Fatal(err)
		}
		if item.Definition == nil && item.GroupKind() != kube.NamespaceKind {
			objects = append(objects, o)
		}
	}
	return objects
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// apply goes through the same validation as kubectl's does.
func (s *scene) apply(o *unstructured.Unstructured) error {
	o.SetNamespace(s.namespace)
	applied := o.DeepCopy()
	err := s.Client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test"), client.ForceOwnership)
	s.uids[o.GetKind()+"/"+o.GetName()] = applied.GetUID()
	return err
}

func (s *scene) deployWorkloads() {
	wanted := 0
	for _, o := range s.objects {
		if o.GetKind() == kube.VPAKind.Kind {
			continue
		}
		owners := o.GetOwnerReferences()
		for i, owner := range owners {
			owners[i].UID = s.uids[owner.Kind+"/"+owner.Name]
		}
		o.SetOwnerReferences(owners)
		s.must(s.apply(o))
		wanted += s.start(o)
	}
	// A quota refuses pods until its controller has seen it, and that is retried.
	testtools.Eventually(s.t, "the pods run", func() bool {
		time.Sleep(200 * time.Millisecond)
		pods := s.pods()
		return len(pods) >= wanted && !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning })
	})
}

func (s *scene) deployVPAs() {
	for i, o := range slices.DeleteFunc(slices.Clone(s.objects), func(o *unstructured.Unstructured) bool { return o.GetKind() != kube.VPAKind.Kind }) {
		// Of two VPAs the older acts, and age is counted in seconds.
		if i > 0 {
			time.Sleep(time.Second)
		}
		if err := s.apply(o); err != nil {
			s.refusals = append(s.refusals, err.Error())
		}
	}
}

// start does what the cluster has no controller for, and returns how many pods the object comes to.
func (s *scene) start(o *unstructured.Unstructured) int {
	count := func(path ...string) int {
		if number, found, _ := unstructured.NestedInt64(o.Object, path...); found {
			return int(number)
		}
		return 1
	}
	template, hasTemplate, _ := unstructured.NestedMap(o.Object, "spec", "template")
	switch {
	case o.GetKind() == "CronJob":
		spec, _, _ := unstructured.NestedMap(o.Object, "spec", "jobTemplate", "spec")
		s.must(s.apply(s.child(o, "batch/v1", "Job", spec)))
		return count("spec", "jobTemplate", "spec", "parallelism")
	case o.GetKind() == "Job":
		return count("spec", "parallelism")
	case !hasTemplate:
		return 0
	case kube.IsCustom(o.GroupVersionKind().GroupKind()):
		var pod corev1.Pod
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(template, &pod))
		pod.Namespace, pod.GenerateName, pod.OwnerReferences = s.namespace, o.GetName()+"-", s.ownedBy(o)
		for range count("spec", "replicas") {
			s.must(s.Client.Create(s.t.Context(), pod.DeepCopy()))
		}
	}
	return count("spec", "replicas")
}

func (s *scene) ownedBy(o *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), UID: s.uids[o.GetKind()+"/"+o.GetName()], Controller: new(true),
	}}
}

func (s *scene) child(owner *unstructured.Unstructured, apiVersion, kind string, spec map[string]any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetName(fmt.Sprint(owner.GetName(), "-", len(s.uids)))
	o.SetOwnerReferences(s.ownedBy(owner))
	o.Object["spec"] = spec
	return o
}

func (s *scene) pods() []corev1.Pod {
	var list corev1.PodList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

func (s *scene) vpas() []vpav1.VerticalPodAutoscaler {
	var list vpav1.VerticalPodAutoscalerList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

// expect waits for an observation, and then for VPA to have had every chance of changing it.
func (s *scene) expect(look, want string) {
	s.t.Helper()
	observe := func() string {
		var seen []string
		for name := range strings.FieldsSeq(look) {
			seen = append(seen, looks[name](s))
		}
		return strings.Join(seen, "; ")
	}
	isWanted := func(seen string) bool { return slices.Contains(strings.Split(want, " or "), seen) }
	s.recommender.AwaitPasses(s.t, 2)
	const mostPasses = 120
	for range mostPasses {
		if isWanted(observe()) {
			break
		}
		s.recommender.AwaitPasses(s.t, 0)
	}
	if s.updater != nil {
		s.updater.AwaitPasses(s.t, 2)
	}
	if got := observe(); !isWanted(got) {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

// tally returns a text like "2 evicted, 1 kept".
func tally(words []string) string {
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	var parts []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[word], " ", word))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
