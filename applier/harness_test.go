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

var (
	deployment = testcluster.Deployment

	// webOut and apiOut are the same workloads, opted out.
	web, webOut = deployment("web", "profile: observe"), deployment("web")
	api, apiOut = deployment("api", "profile: initial"), deployment("api")
)

// A fixture is one test's namespace, and a tapped applier for it.
type fixture struct {
	*testing.T
	*applier.Applier
	cluster   *testcluster.Cluster
	namespace string
	tap       *testcluster.Tap
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	return fixtureIn(t, testcluster.Shared(t))
}

func fixtureIn(t *testing.T, cluster *testcluster.Cluster) *fixture {
	t.Helper()
	f := &fixture{T: t, cluster: cluster, namespace: cluster.Namespace(t), tap: &testcluster.Tap{}}
	f.connect(cluster.Config)
	return f
}

func (f *fixture) connect(config *rest.Config) {
	f.Helper()
	var err error
	f.Applier, err = applier.New(f.tap.Wrap(config), f.namespace)
	f.must(err)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// render returns the documents with their VPAs.
func (f *fixture) render(documents ...string) string {
	f.Helper()
	output, result := krm.Run([]byte(strings.Join(documents, "")), krm.Options{})
	if result.Failed() {
		f.Fatal(result.Findings)
	}
	return string(output)
}

// source renders the documents for a direct call of Apply or Diff.
func (f *fixture) source(documents ...string) applier.Source {
	f.Helper()
	return applier.FromBytes("input", []byte(f.render(documents...)))
}

// try applies text as it is. The inventory is "shop" unless the options name another.
func (f *fixture) try(options applier.Options, text string) (applier.Result, error) {
	if options.Inventory == "" {
		options.Inventory = "shop"
	}
	return f.Apply(f.Context(), applier.FromBytes("input", []byte(text)), options)
}

func (f *fixture) applyWith(options applier.Options, documents ...string) applier.Result {
	f.Helper()
	result, err := f.try(options, f.render(documents...))
	if err != nil {
		f.Fatalf("%v: %+v", err, result.Changes)
	}
	return result
}

func (f *fixture) apply(documents ...string) applier.Result {
	f.Helper()
	return f.applyWith(applier.Options{}, documents...)
}

// refused expects an error with the words, in the run's error or a change's.
func (f *fixture) refused(options applier.Options, text, words string) applier.Result {
	f.Helper()
	result, err := f.try(options, text)
	if err == nil {
		f.Fatalf("no error; changes: %+v", result.Changes)
	}
	said := []string{err.Error()}
	for _, change := range result.Changes {
		if change.Err != nil {
			said = append(said, change.Detail)
		}
	}
	f.contains(strings.Join(said, "\n"), words)
	return result
}

func (f *fixture) contains(text, words string) {
	f.Helper()
	if !strings.Contains(text, words) {
		f.Errorf("%q is not in %q", words, text)
	}
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectChanges expects the changes other than unchanged, each as "action name".
func (f *fixture) expectChanges(result applier.Result, want ...string) {
	f.Helper()
	var got []string
	for _, change := range result.Changes {
		if change.Action != applier.Unchanged {
			got = append(got, string(change.Action)+" "+change.Name)
		}
	}
	expect(f, "changes", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (f *fixture) expectNoWrites() {
	f.Helper()
	if writes := f.tap.TakeWrites(); len(writes) > 0 {
		f.Errorf("unexpected writes: %q", writes)
	}
}

func (f *fixture) vpa(name string) *vpav1.VerticalPodAutoscaler {
	f.Helper()
	return f.cluster.VPA(f, f.namespace, name)
}

func (f *fixture) patch(name, patch string) {
	f.Helper()
	f.cluster.PatchVPA(f, f.namespace, name, "someone", patch)
}

func (f *fixture) mark(name, label string) {
	f.Helper()
	f.patch(name, `{"metadata":{"labels":{"`+label+`":"yes"}}}`)
}

func (f *fixture) vpas() map[string]vpav1.VerticalPodAutoscaler {
	f.Helper()
	var list vpav1.VerticalPodAutoscalerList
	f.must(f.cluster.Client.List(f.Context(), &list, client.InNamespace(f.namespace)))
	byName := map[string]vpav1.VerticalPodAutoscaler{}
	for _, vpa := range list.Items {
		byName[vpa.Name] = vpa
	}
	return byName
}

func (f *fixture) expectVPAs(names ...string) {
	f.Helper()
	expect(f, "live VPAs", slices.Sorted(maps.Keys(f.vpas())), slices.Sorted(slices.Values(names)))
}

// expectRecord expects the inventory's entries, each as "name state".
func (f *fixture) expectRecord(want ...string) {
	f.Helper()
	members, err := f.Members(f.Context(), "shop")
	f.must(err)
	var got []string
	for _, member := range members {
		got = append(got, member.Name+" "+member.State)
	}
	expect(f, "the record", got, slices.Sorted(slices.Values(want)))
}

func (f *fixture) inventory() *corev1.ConfigMap {
	f.Helper()
	parent := &corev1.ConfigMap{}
	f.must(f.cluster.Client.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: "shop"}, parent))
	return parent
}

// expectInput expects the cluster and the record to be what the documents render to, beside the foreign VPAs.
func (f *fixture) expectInput(documents []string, foreign ...string) {
	f.Helper()
	objects, err := fn.Parse("input", []byte(strings.Join(documents, "")))
	f.must(err)
	live, names := f.vpas(), foreign
	var entries []string
	for _, want := range fn.Render(objects, nil, fn.Options{}).VPAs() {
		names = append(names, want.Name)
		entries = append(entries, want.Name+" current")
		got := live[want.Name]
		sameSpec := equality.Semantic.DeepEqual(got.Spec, want.Spec)
		if !sameSpec || got.Labels[keys.Profile] != want.Labels[keys.Profile] {
			f.Errorf("%s is not as rendered: %v\n%s", want.Name, got.Labels, cmp.Diff(want.Spec, got.Spec))
		}
	}
	expect(f, "live VPAs", slices.Sorted(maps.Keys(live)), slices.Sorted(slices.Values(names)))
	f.expectRecord(entries...)
	expect(f, "the lock's holder", f.inventory().Annotations["vpagen.dev/lock-holder"], "")
}

func (f *fixture) mode(name string) string {
	f.Helper()
	return string(*f.vpa(name).Spec.UpdatePolicy.UpdateMode)
}
