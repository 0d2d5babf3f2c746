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

// A scenario is a render in a namespace of its own.
type scenario struct {
	*environment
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

// newScenario creates the namespace, and deploys nothing yet.
func (e *environment) newScenario(t *testing.T, rendered string) *scenario {
	t.Helper()
	return &scenario{
		environment: e,
		t:           t,
		namespace:   e.Namespace(t),
		rendered:    rendered,
		objects:     decode(t, rendered),
		uids:        map[string]types.UID{},
	}
}

// deploy applies a render: first the workloads, and the VPAs once their pods run.
func (e *environment) deploy(t *testing.T, rendered string) *scenario {
	t.Helper()
	s := e.newScenario(t, rendered)
	s.deployWorkloads()
	s.before = s.pods()
	s.deployVPAs()
	// This only saves time: the recommender and the updater go through every VPA at each pass.
	t.Cleanup(func() {
		_ = e.Client.DeleteAllOf(context.Background(), &vpav1.VerticalPodAutoscaler{}, client.InNamespace(s.namespace))
	})
	return s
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

func (s *scenario) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// apply goes through the same validation as kubectl's does.
func (s *scenario) apply(o *unstructured.Unstructured) error {
	o.SetNamespace(s.namespace)
	applied := o.DeepCopy()
	configuration := client.ApplyConfigurationFromUnstructured(applied)
	err := s.Client.Apply(s.t.Context(), configuration, client.FieldOwner("test"), client.ForceOwnership)
	s.uids[o.GetKind()+"/"+o.GetName()] = applied.GetUID()
	return err
}

func (s *scenario) deployWorkloads() {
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
		isNotRunning := func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning }
		return len(pods) >= wanted && !slices.ContainsFunc(pods, isNotRunning)
	})
}

func (s *scenario) deployVPAs() {
	vpas := slices.DeleteFunc(slices.Clone(s.objects), func(o *unstructured.Unstructured) bool {
		return o.GetKind() != kube.VPAKind.Kind
	})
	for i, o := range vpas {
		// Of two VPAs the older acts, and age is counted in seconds.
		if i > 0 {
			time.Sleep(time.Second)
		}
		if err := s.apply(o); err != nil {
			s.refusals = append(s.refusals, err.Error())
		}
	}
}

// start stands in for the controllers that do not run here, and returns how many pods the object will have.
func (s *scenario) start(o *unstructured.Unstructured) int {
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
		s.must(s.apply(s.newJob(o, spec)))
		return count("spec", "jobTemplate", "spec", "parallelism")
	case o.GetKind() == "Job":
		return count("spec", "parallelism")
	case !hasTemplate:
		return 0
	case kube.IsCustom(o.GroupVersionKind().GroupKind()):
		var pod corev1.Pod
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(template, &pod))
		pod.Namespace = s.namespace
		pod.GenerateName = o.GetName() + "-"
		pod.OwnerReferences = s.ownedBy(o)
		for range count("spec", "replicas") {
			s.must(s.Client.Create(s.t.Context(), pod.DeepCopy()))
		}
	}
	return count("spec", "replicas")
}

func (s *scenario) ownedBy(o *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: o.GetAPIVersion(),
		Kind:       o.GetKind(),
		Name:       o.GetName(),
		UID:        s.uids[o.GetKind()+"/"+o.GetName()],
		Controller: new(true),
	}}
}

func (s *scenario) newJob(owner *unstructured.Unstructured, spec map[string]any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion("batch/v1")
	o.SetKind("Job")
	o.SetName(fmt.Sprint(owner.GetName(), "-", len(s.uids)))
	o.SetOwnerReferences(s.ownedBy(owner))
	o.Object["spec"] = spec
	return o
}

func (s *scenario) pods() []corev1.Pod {
	var list corev1.PodList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

func (s *scenario) vpas() []vpav1.VerticalPodAutoscaler {
	var list vpav1.VerticalPodAutoscalerList
	s.must(s.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
	return list.Items
}

// expect waits until the named observations give want, then checks that they still do after more passes of VPA.
// Alternatives in want are joined by " or ".
func (s *scenario) expect(look, want string) {
	s.t.Helper()
	observe := func() string {
		var seen []string
		for name := range strings.FieldsSeq(look) {
			seen = append(seen, observations[name](s))
		}
		return strings.Join(seen, "; ")
	}
	isWanted := func(seen string) bool { return slices.Contains(strings.Split(want, " or "), seen) }
	s.recommender.AwaitPasses(s.t, 2)
	const maxPasses = 120
	for range maxPasses {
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

// countWords returns a text like "2 evicted, 1 kept".
func countWords(words []string) string {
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
