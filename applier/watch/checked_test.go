package watch_test

import (
	"slices"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const limits = `---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
 spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {requests.memory: 1Gi}}}
`

var bounded = deployment("web", "profile: balanced", "min-allowed: cpu=2,memory=1Gi")

func TestLiveChecksAgainstBudgetsRangesAndQuotas(t *testing.T) {
	f := watched(t, live)
	f.put(bounded)
	f.awaitMode("web-deployment", inPlace)
	f.put(limits)
	for _, words := range []string{
		"PodDisruptionBudget web allows no disruption",
		"of LimitRange range",
		"of ResourceQuota quota",
	} {
		f.awaitLog(words)
	}
}

func TestLiveGoesOnWithoutTheRightsThatOnlyChecksNeed(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	var roles rbacv1.RoleList
	f.must(f.cluster.Client.List(t.Context(), &roles, client.InNamespace(f.namespace)))
	for _, role := range roles.Items {
		role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
			return slices.Contains(r.Resources, "poddisruptionbudgets")
		})
		f.must(f.cluster.Client.Update(t.Context(), &role))
	}
	limited, err := client.New(f.account, client.Options{})
	f.must(err)
	testtools.Eventually(t, "the right is gone", func() bool {
		return limited.List(t.Context(), &policyv1.PodDisruptionBudgetList{}, client.InNamespace(f.namespace)) != nil
	})
	f.put(bounded, limits)
	f.start()
	f.awaitMode("web-deployment", inPlace)
	f.awaitLog("some checks do not run")
	f.awaitLog("of LimitRange range")
	if strings.Contains(f.log.String(), "allows no disruption") {
		t.Error("the budget was read after all")
	}
}
