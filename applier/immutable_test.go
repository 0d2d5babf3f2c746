package applier_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

func TestIsImmutableErrorOnRealAnswers(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	const sealed = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: sealed}, immutable: true, data: {a: one}}\n"
	statefulSet := strings.NewReplacer("Deployment", "StatefulSet", "replicas: 2", "serviceName: one").Replace(apiOut)
	frozen := testcluster.HandWrittenVPA("frozen", "x", "Off")
	plain := testcluster.HandWrittenVPA("plain", "other", "Off")
	f.cluster.Apply(t, f.namespace, webOut+sealed+statefulSet+frozen+plain)
	f.mark("frozen", "frozen")
	staleVersion := strings.Replace(plain, "{name: plain}", `{name: plain, resourceVersion: "1"}`, 1)
	badEnum := strings.Replace(reselected(webOut), "image: app", "image: app, imagePullPolicy: Maybe", 1)
	banned := plain + "  resourcePolicy: {containerPolicies: [{containerName: banned}]}\n"
	for name, c := range map[string]struct {
		document string
		force    bool
		want     bool
	}{
		"changed selector":         {reselected(webOut), true, true},
		"changed serviceName":      {strings.Replace(statefulSet, "one", "two", 1), true, true},
		"immutable ConfigMap":      {strings.Replace(sealed, "one", "two", 1), true, true},
		"policy says immutable":    {strings.Replace(frozen, "Off", "Initial", 1), true, true},
		"another manager's field":  {strings.Replace(webOut, "replicas: 2", "replicas: 3", 1), false, true},
		"stale resourceVersion":    {staleVersion, true, true},
		"number under its minimum": {strings.Replace(webOut, "replicas: 2", "replicas: -1", 1), true, true},
		"selector and a bad enum":  {badEnum, true, false},
		"policy says otherwise":    {banned, true, false},
		"webhook refuses":          {plain + "  recommenders: [{name: a}, {name: b}]\n", true, false},
		"unknown field":            {plain + "  colour: red\n", true, false},
		"missing namespace":        {inNamespace(webOut, "nowhere"), true, false},
	} {
		var object unstructured.Unstructured
		f.must(yaml.Unmarshal([]byte(c.document), &object))
		if object.GetNamespace() == "" {
			object.SetNamespace(f.namespace)
		}
		options := &client.ApplyOptions{FieldManager: "other", Force: &c.force}
		err := f.cluster.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&object), options)
		wrapped := fmt.Errorf("wrapped: %w", err)
		if err == nil || applier.IsImmutableError(err) != c.want || applier.IsImmutableError(wrapped) != c.want {
			t.Errorf("%s: want an error that is %t, got %v", name, c.want, err)
		}
	}
}

func TestIsImmutableErrorInOrder(t *testing.T) {
	t.Parallel()
	invalid := func(causes ...*field.Error) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "X"}, "x", causes)
	}
	spec := field.NewPath("spec")
	for _, c := range []struct {
		err  error
		want bool
	}{
		{nil, false},
		{apierrors.NewNotFound(schema.GroupResource{}, "this is immutable"), false},
		{invalid(field.Forbidden(spec, "no"), field.Invalid(spec, 1, "no")), true},
		{invalid(field.Invalid(spec, 1, "field is immutable"), field.Required(spec, "")), false},
		{invalid(), false},
		{errors.New(`admission webhook "x" denied the request: spec.size is immutable`), true},
		{errors.New("cannot make changes to immutable field(s)"), true},
		{errors.New("failed rule: self == oldSelf"), true},
		{errors.New("connection refused"), false},
	} {
		if got := applier.IsImmutableError(c.err); got != c.want {
			t.Errorf("%v: got %t", c.err, got)
		}
	}
}
