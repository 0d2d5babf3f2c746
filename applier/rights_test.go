package applier_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestShippedRolesSuffice(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"apply-namespaced", "apply-cluster"} {
		t.Run(folder, func(t *testing.T) {
			f := newFixture(t)
			f.cluster.EnforcePolicy(t)
			f.connect(f.cluster.Deploy(t, folder, f.namespace, "vpactl-apply"))
			f.apply(beforeCut...)
			f.mark("frozen-deployment", "frozen")
			f.cluster.Apply(t, f.namespace, strings.Join(duringCut, ""))
			result := f.apply(duringCut...)
			f.expectInput(duringCut)
			expect(t, "warnings beyond the rename's", result.Warnings[1:], []string{})
			expect(t, "owners", len(f.vpa("same-deployment").OwnerReferences), 1)
			_, err := f.Pause(t.Context(), "deployment", "changed")
			f.must(err)

			other := f.cluster.Namespace(t)
			_, err = f.try(applier.Options{NoPrune: true}, f.render(inNamespace(web, other)))
			if wantAllowed := folder == "apply-cluster"; (err == nil) != wantAllowed {
				t.Errorf("in another namespace: %v", err)
			}
			_, err = f.Delete(t.Context(), applier.Options{Inventory: "shop"})
			f.must(err)
			f.expectVPAs()
		})
	}
}

// grant lets a user do anything with the resources in a namespace.
func (f *fixture) grant(user, namespace, resources string) {
	f.cluster.Apply(f, namespace, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: test},
 rules: [{apiGroups: ["*"], resources: [%s], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: test},
 subjects: [{kind: User, name: %s}],
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: test}}
`, resources, user))
}

// actAs connects as a user, and waits until that user's role in the test's namespace is in force.
func (f *fixture) actAs(user string) {
	f.Helper()
	config := rest.CopyConfig(f.cluster.Config)
	config.Impersonate.UserName = user
	f.connect(config)
	testtools.Eventually(f, "the role is in force", func() bool {
		_, err := f.Inventories(f.Context(), false)
		return err == nil
	})
}

func TestRightsInSomeNamespacesOnly(t *testing.T) {
	f := newFixture(t)
	// These are more namespaces than are listed one by one at first.
	var input []string
	for range 6 {
		namespace := f.cluster.Namespace(t)
		f.grant(f.namespace, namespace, "verticalpodautoscalers, deployments, events")
		input = append(input, inNamespace(web, namespace))
	}
	f.grant(f.namespace, f.namespace, "configmaps")
	f.actAs(f.namespace)
	expect(t, "created", f.apply(input...).Count(applier.Created), 6)
	expect(t, "pruned", f.apply(input[:5]...).Count(applier.Pruned), 1)
}

func TestForbiddenNeverMeansAbsent(t *testing.T) {
	f := newFixture(t)
	hidden := f.cluster.Namespace(t)
	f.cluster.Apply(t, f.namespace, web)
	f.apply(web, inNamespace(api, hidden))
	f.applyWith(applier.Options{Inventory: "second"}, deployment("db", "profile: observe"))
	f.grant(f.namespace, f.namespace, "verticalpodautoscalers, configmaps")
	f.actAs(f.namespace)
	f.tap.Take()
	f.refused(applier.Options{}, f.render(web),
		`cannot list resource "verticalpodautoscalers" in API group "autoscaling.k8s.io" `+
			`in the namespace "`+hidden+`"; grant that right`)
	f.expectNoWrites()

	// A workload that may not be seen keeps its VPA's owner, and an event that may not be written fails nothing.
	result := f.applyWith(applier.Options{Inventory: "second", Adopt: true}, deployment("web", "profile: initial"))
	expect(t, "owners", len(f.vpa("web-deployment").OwnerReferences), 1)
	f.contains(strings.Join(result.Warnings, "\n"), "Deployments may not be listed")
	f.contains(strings.Join(result.Warnings, "\n"), "some events were not written")
}
