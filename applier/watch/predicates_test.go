package watch_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/vpagen/vpagen/applier/watch"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// verdicts has one answer for each of the predicates, in this order.
type verdicts struct{ annotation, managed, structural bool }

func ask(question func(predicate.Predicate) bool) verdicts {
	return verdicts{
		question(watch.ProfileAnnotationLifecycle("opt-in")),
		question(watch.ManagedVPALifecycle("managed", "profile")),
		question(watch.ManagedVPAStructuralLifecycle("managed")),
	}
}

func TestPredicatesOnCreateDeleteAndGeneric(t *testing.T) {
	for name, c := range map[string]struct {
		meta metav1.ObjectMeta
		want verdicts
	}{
		"bare": {},
		"annotated": {
			meta: metav1.ObjectMeta{Annotations: map[string]string{"opt-in": "web"}},
			want: verdicts{annotation: true},
		},
		"empty annotation": {meta: metav1.ObjectMeta{Annotations: map[string]string{"opt-in": ""}}},
		"managed": {
			meta: metav1.ObjectMeta{Labels: map[string]string{"managed": "true"}},
			want: verdicts{managed: true, structural: true},
		},
		"managed is false": {meta: metav1.ObjectMeta{Labels: map[string]string{"managed": "false", "profile": "web"}}},
	} {
		o := &vpav1.VerticalPodAutoscaler{ObjectMeta: c.meta}
		created := ask(func(p predicate.Predicate) bool { return p.Create(event.CreateEvent{Object: o}) })
		deleted := ask(func(p predicate.Predicate) bool { return p.Delete(event.DeleteEvent{Object: o}) })
		generic := ask(func(p predicate.Predicate) bool { return p.Generic(event.GenericEvent{Object: o}) })
		if created != c.want || deleted != c.want || generic != (verdicts{}) {
			t.Errorf("%s: create %+v, delete %+v, generic %+v", name, created, deleted, generic)
		}
	}
}

// TestPredicatesOnUpdate takes each pair of versions from the API server.
func TestPredicatesOnUpdate(t *testing.T) {
	f := newFixture(t)
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("x", "web", "Off"))
	owner := func(uid, controller string) string {
		return `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"o",` +
			`"uid":"` + uid + `","controller":` + controller + `}]}}`
	}
	structural := verdicts{managed: true, structural: true}
	for _, c := range []struct {
		name, patch string
		want        verdicts
	}{
		{"empty opt-in added", `{"metadata":{"annotations":{"opt-in":""}}}`, verdicts{}},
		{"opt-in added", `{"metadata":{"annotations":{"opt-in":"a"}}}`, verdicts{annotation: true}},
		{"opt-in changed", `{"metadata":{"annotations":{"opt-in":"b"}}}`, verdicts{annotation: true}},
		{"opt-in removed", `{"metadata":{"annotations":null}}`, verdicts{annotation: true}},
		{"managed on", `{"metadata":{"labels":{"managed":"true"}}}`, structural},
		{"managed off", `{"metadata":{"labels":{"managed":"false"}}}`, structural},
		{"managed changed, still off", `{"metadata":{"labels":{"managed":"no"}}}`, verdicts{managed: true}},
		{
			"managed on again",
			`{"metadata":{"labels":{"managed":"true"},"annotations":{"opt-in":"a"}}}`,
			verdicts{true, true, true},
		},
		{"profile label", `{"metadata":{"labels":{"profile":"a"}}}`, verdicts{managed: true}},
		{
			"other metadata",
			`{"metadata":{"labels":{"x":"y"},"annotations":{"x":"y"},"finalizers":["example.com/hold"]}}`,
			verdicts{},
		},
		{"spec", `{"spec":{"updatePolicy":{"updateMode":"Initial"}}}`, verdicts{managed: true}},
		{"status", "", verdicts{}},
		{"plain owner", owner("1", "false"), verdicts{}},
		{"controller set", owner("1", "true"), structural},
		{"controller changed", owner("2", "true"), structural},
		{"controller removed", `{"metadata":{"ownerReferences":null}}`, structural},
		{"deletion began", "", verdicts{true, true, true}},
		{"deletion goes on", `{"metadata":{"labels":{"x":"z"}}}`, verdicts{}},
	} {
		before := f.vpa("x")
		switch c.name {
		case "status":
			f.touchStatus("x")
		case "deletion began":
			f.must(f.cluster.Client.Delete(t.Context(), before))
		default:
			f.patch("x", c.patch)
		}
		after := f.vpa("x")
		for _, e := range []event.UpdateEvent{
			{ObjectOld: before, ObjectNew: after},
			{ObjectOld: f.untyped(before), ObjectNew: f.untyped(after)},
		} {
			got := ask(func(p predicate.Predicate) bool { return p.Update(e) })
			if got != c.want || before.ResourceVersion == after.ResourceVersion {
				t.Errorf("%s, as %T: got %+v, want %+v", c.name, e.ObjectNew, got, c.want)
			}
		}
	}
}

func (f *fixture) untyped(o client.Object) client.Object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	f.must(err)
	return &unstructured.Unstructured{Object: content}
}

func (f *fixture) touchStatus(name string) {
	const status = `{"status":{"conditions":[{"type":"NoPodsMatched","status":"True"}]}}`
	patch := client.RawPatch(types.MergePatchType, []byte(status))
	f.must(f.cluster.Client.Status().Patch(f.Context(), f.vpa(name), patch))
}
