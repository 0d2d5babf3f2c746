package applier_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/fn"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

var deployment = testcluster.Deployment

// A site is one test's namespace, and a tapped applier for it.
type site struct {
	*testing.T
	*applier.Applier
	cluster   *testcluster.Cluster
	namespace string
	tap       *testcluster.Tap
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return siteIn(t, testcluster.Shared(t))
}

func siteIn(t *testing.T, cluster *testcluster.Cluster) *site {
	t.Helper()
	s := &site{T: t, cluster: cluster, namespace: cluster.Namespace(t), tap: &testcluster.Tap{}}
	s.connect(cluster.Config)
	return s
}

func (s *site) connect(config *rest.Config) {
	s.Helper()
	var err error
	s.Applier, err = applier.New(s.tap.Wrap(config), s.namespace)
	s.must(err)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// render returns the documents with their VPAs.
func (s *site) render(documents ...string) string {
	s.Helper()
	output, result := krm.Run([]byte(strings.Join(documents, "")), krm.Options{})
	if result.Failed() {
		s.Fatal(result.Findings)
	}
	return string(output)
}

// try applies text as it is. The inventory is "shop" unless the options name another.
func (s *site) try(options applier.Options, text string) (applier.Result, error) {
	if options.Inventory == "" {
		options.Inventory = "shop"
	}
	return s.Apply(s.Context(), applier.FromBytes("input", []byte(text)), options)
}

func (s *site) applyWith(options applier.Options, documents ...string) applier.Result {
	s.Helper()
	result, err := s.try(options, s.render(documents...))
	if err != nil {
		s.Fatalf("%v: %+v", err, result.Changes)
	}
	return result
}

func (s *site) apply(documents ...string) applier.Result {
	s.Helper()
	return s.applyWith(applier.Options{}, documents...)
}

// refused expects an error with the words, in the run's error or a change's.
func (s *site) refused(options applier.Options, text, words string) applier.Result {
	s.Helper()
	result, err := s.try(options, text)
	if err == nil {
		s.Fatalf("no error; changes: %+v", result.Changes)
	}
	said := []string{err.Error()}
	for _, change := range result.Changes {
		if change.Err != nil {
			said = append(said, change.Detail)
		}
	}
	s.contains(strings.Join(said, "\n"), words)
	return result
}

func (s *site) contains(text, words string) {
	s.Helper()
	if !strings.Contains(text, words) {
		s.Errorf("%q is not in %q", words, text)
	}
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// did expects the changes other than unchanged, each as "action name".
func (s *site) did(result applier.Result, want ...string) {
	s.Helper()
	var got []string
	for _, change := range result.Changes {
		if change.Action != applier.Unchanged {
			got = append(got, string(change.Action)+" "+change.Name)
		}
	}
	expect(s, "changes", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (s *site) wroteNothing() {
	s.Helper()
	if writes := s.tap.TakeWrites(); len(writes) > 0 {
		s.Errorf("unexpected writes: %q", writes)
	}
}

func (s *site) vpa(name string) *vpav1.VerticalPodAutoscaler {
	s.Helper()
	return s.cluster.VPA(s, s.namespace, name)
}

func (s *site) patch(name, patch string) {
	s.Helper()
	s.cluster.PatchVPA(s, s.namespace, name, "someone", patch)
}

func (s *site) mark(name, label string) {
	s.Helper()
	s.patch(name, `{"metadata":{"labels":{"`+label+`":"yes"}}}`)
}

func (s *site) vpas() map[string]vpav1.VerticalPodAutoscaler {
	s.Helper()
	var list vpav1.VerticalPodAutoscalerList
	s.must(s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
	byName := map[string]vpav1.VerticalPodAutoscaler{}
	for _, vpa := range list.Items {
		byName[vpa.Name] = vpa
	}
	return byName
}

func (s *site) has(names ...string) {
	s.Helper()
	expect(s, "live VPAs", slices.Sorted(maps.Keys(s.vpas())), slices.Sorted(slices.Values(names)))
}

// records expects the inventory's entries, each as "name state".
func (s *site) records(want ...string) {
	s.Helper()
	members, err := s.Members(s.Context(), "shop")
	s.must(err)
	var got []string
	for _, member := range members {
		got = append(got, member.Name+" "+member.State)
	}
	expect(s, "the record", got, slices.Sorted(slices.Values(want)))
}

func (s *site) inventory() *corev1.ConfigMap {
	s.Helper()
	parent := &corev1.ConfigMap{}
	s.must(s.cluster.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: "shop"}, parent))
	return parent
}

// equalsInput expects the cluster and the record to be what the documents render to, beside the foreign VPAs.
func (s *site) equalsInput(documents []string, foreign ...string) {
	s.Helper()
	objects, err := fn.Parse("input", []byte(strings.Join(documents, "")))
	s.must(err)
	live, names := s.vpas(), foreign
	var entries []string
	for _, want := range fn.Render(objects, nil, fn.Options{}).VPAs() {
		names, entries = append(names, want.Name), append(entries, want.Name+" current")
		if got := live[want.Name]; !equality.Semantic.DeepEqual(got.Spec, want.Spec) || got.Labels[keys.Profile] != want.Labels[keys.Profile] {
			s.Errorf("%s is not as rendered: %v\n%s", want.Name, got.Labels, cmp.Diff(want.Spec, got.Spec))
		}
	}
	expect(s, "live VPAs", slices.Sorted(maps.Keys(live)), slices.Sorted(slices.Values(names)))
	s.records(entries...)
	expect(s, "the lock's holder", s.inventory().Annotations["vpagen.dev/lock-holder"], "")
}

func (s *site) mode(name string) string {
	s.Helper()
	return string(*s.vpa(name).Spec.UpdatePolicy.UpdateMode)
}
