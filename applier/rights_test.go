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
			s := newSite(t)
			s.cluster.EnforcePolicy(t)
			s.connect(s.cluster.Deploy(t, folder, s.namespace, "vpactl-apply"))
			s.apply(beforeCut...)
			s.mark("frozen-deployment", "frozen")
			s.cluster.Apply(t, s.namespace, strings.Join(duringCut, ""))
			result := s.apply(duringCut...)
			s.equalsInput(duringCut)
			expect(t, "warnings beyond the rename's", result.Warnings[1:], []string{})
			expect(t, "owners", len(s.vpa("same-deployment").OwnerReferences), 1)
			_, err := s.Pause(t.Context(), "deployment", "changed")
			s.must(err)

			other := s.cluster.Namespace(t)
			if _, err = s.try(applier.Options{NoPrune: true}, s.render(inNamespace(web, other))); (err == nil) != (folder == "apply-cluster") {
				t.Errorf("in another namespace: %v", err)
			}
			_, err = s.Delete(t.Context(), applier.Options{Inventory: "shop"})
			s.must(err)
			s.has()
		})
	}
}

// grant lets a user do anything with the resources in a namespace.
func (s *site) grant(user, namespace, resources string) {
	s.cluster.Apply(s, namespace, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: test}, rules: [{apiGroups: ["*"], resources: [%s], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: test}, subjects: [{kind: User, name: %s}],
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: test}}
`, resources, user))
}

func (s *site) actAs(user string) {
	config := rest.CopyConfig(s.cluster.Config)
	config.Impersonate.UserName = user
	s.connect(config)
}

func TestRightsInSomeNamespacesOnly(t *testing.T) {
	s := newSite(t)
	// These are more namespaces than are listed one by one at first.
	var input []string
	for range 6 {
		namespace := s.cluster.Namespace(t)
		s.grant(s.namespace, namespace, "verticalpodautoscalers, deployments, events")
		input = append(input, inNamespace(web, namespace))
	}
	s.grant(s.namespace, s.namespace, "configmaps")
	s.actAs(s.namespace)
	testtools.Eventually(t, "the roles are in force", func() bool { _, err := s.Inventories(t.Context(), false); return err == nil })
	expect(t, "created", s.apply(input...).Count(applier.Created), 6)
	expect(t, "pruned", s.apply(input[:5]...).Count(applier.Pruned), 1)
}

func TestForbiddenNeverMeansAbsent(t *testing.T) {
	s := newSite(t)
	hidden := s.cluster.Namespace(t)
	s.cluster.Apply(t, s.namespace, web)
	s.apply(web, inNamespace(api, hidden))
	s.applyWith(applier.Options{Inventory: "second"}, deployment("db", "profile: observe"))
	s.grant(s.namespace, s.namespace, "verticalpodautoscalers, configmaps")
	s.actAs(s.namespace)
	testtools.Eventually(t, "the role is in force", func() bool { _, err := s.Inventories(t.Context(), false); return err == nil })
	s.tap.Take()
	s.refused(applier.Options{}, s.render(web), `cannot list resource "verticalpodautoscalers" in API group "autoscaling.k8s.io" in the namespace "`+hidden+`"; grant that right`)
	s.wroteNothing()

	// A workload that may not be seen keeps its VPA's owner, and an event that may not be written fails nothing.
	result := s.applyWith(applier.Options{Inventory: "second", Adopt: true}, deployment("web", "profile: initial"))
	expect(t, "owners", len(s.vpa("web-deployment").OwnerReferences), 1)
	s.contains(strings.Join(result.Warnings, "\n"), "Deployments may not be listed")
	s.contains(strings.Join(result.Warnings, "\n"), "some events were not written")
}
