package recommend

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/report"
)

func vpaOn(apiVersion, kind, name string) string {
	const format = "---\n{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, " +
		"metadata: {name: %s, labels: {vpagen.dev/managed: 'true'}}, " +
		"spec: {targetRef: {apiVersion: %s, kind: %s, name: %[1]s}}}\n"
	return fmt.Sprintf(format, name, apiVersion, kind)
}

// documentedRole returns the role in the manual, so that what it promises is tested.
func documentedRole(t *testing.T) string {
	t.Helper()
	page := testtools.ReadFile(t, filepath.Join(testtools.Root(), "docs/guides/reporting.md"))
	start := strings.Index(page, "apiVersion: rbac")
	if start < 0 {
		t.Fatal("the guide shows no role")
	}
	role, _, _ := strings.Cut(page[start:], "```")
	return role
}

func TestRights(t *testing.T) {
	t.Parallel()
	c := testcluster.Shared(t)
	vpactl := testtools.Vpactl(t)
	namespace := c.Namespace(t)
	shop := copyOfShop(t, namespace)
	role := documentedRole(t)
	c.Apply(t, namespace, render(t, shop))
	const binding = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, " +
		"metadata: {name: %s}, subjects: [{kind: User, name: %[1]s}], roleRef: {kind: ClusterRole, name: %[1]s}}"
	as := func(user, role string, args ...string) testtools.Outcome {
		c.Apply(t, namespace, strings.Replace(role, "vpactl-report", user, 1)+fmt.Sprintf(binding, user))
		testtools.Eventually(t, "the role holds", func() bool {
			return testtools.Run(t, c.Command(vpactl, "report", "--as", user, "-n", namespace)).Status == 0
		})
		return testtools.Run(t, c.Command(vpactl, append(args, "--as", user, "-n", namespace)...))
	}

	got := as("reader", role, "report")
	want := testtools.Run(t, c.Command(vpactl, "report", "-n", namespace))
	if got != want {
		t.Errorf("the documented role gives %+v, and an administrator gets %+v", got, want)
	}
	mustHave(t, as("reader", role, "rightsize", shop).Stderr, "0 changes in 0 files, 5 skipped")
	mustHave(t, as("reader", role, "report", "-A").Stderr, "cannot list", "name another namespace with -n")

	// The guide to CI says that diff needs one right more.
	vpas := filepath.Join(t.TempDir(), "vpas.yaml")
	testtools.WriteFile(t, vpas, render(t, shop))
	inventory := []string{"-f", vpas, "--inventory", "shop"}
	testtools.MustRun(t, c.Command(vpactl, append([]string{"apply", "--adopt", "-n", namespace}, inventory...)...))
	withInventory := role + `- {verbs: [get], apiGroups: [""], resources: [configmaps]}` + "\n"
	if got := as("differ", withInventory, append([]string{"diff"}, inventory...)...); got.Status != 0 {
		t.Errorf("diff with the documented rights: %+v", got)
	}

	// A kind that may not be listed is reported as unread, never as missing.
	noStatefulSets := strings.Replace(role, "statefulsets, ", "", 1)
	mustHave(t, as("no-statefulsets", noStatefulSets, "report").Stdout,
		"orders-db-statefulset  target-unread", `cannot list resource "statefulsets"`)
	noHPAs := strings.Replace(role, "[horizontalpodautoscalers]", "[none]", 1)
	mustHave(t, as("no-hpas", noHPAs, "rightsize", shop).Stderr, "error: without the HPAs")
}

type countingTransport struct {
	http.RoundTripper
	requests *atomic.Int64
}

func (c countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.RoundTripper.RoundTrip(r)
}

func TestRequestsGrowWithKindsAndNotWithVPAs(t *testing.T) {
	t.Parallel()
	c := testcluster.Shared(t)
	namespace := c.Namespace(t)
	for i := range 20 {
		web := vpaOn("apps/v1", "Deployment", fmt.Sprint("web-", i))
		pool := vpaOn("example.com/v1", "Pool", fmt.Sprint("pool-", i))
		c.Apply(t, namespace, web+pool)
	}
	var requests atomic.Int64
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countingTransport{next, &requests} })
	snapshot, err := report.FromCluster(t.Context(), config, report.Scope{Namespaces: []string{namespace}})
	if err != nil {
		t.Fatal(err)
	}
	if got := requests.Load(); got != 11 {
		t.Errorf("%d requests, want one each for VPAs, Deployments, HPAs, the seven kinds of evidence "+
			"and the discovery of Pool", got)
	}
	var table strings.Builder
	if err := snapshot.Write(&table, report.Table); err != nil {
		t.Fatal(err)
	}
	mustHave(t, table.String(),
		"web-7  target-missing", "pool-7  target-unread", "does not serve Pool", "40 VPAs, 40 not working")
}

// No VPA targets these kinds, so the report must list them for the pods' sake, and ask whether Pool can be scaled.
func TestAnOperatorsPodsAreListedUnderItsResource(t *testing.T) {
	t.Parallel()
	const pools = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: pools.example.org},
  spec: {group: example.org, scope: Namespaced, names: {kind: Pool, plural: pools}, versions: [{name: v1, served: true,
    storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
    subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size,
      labelSelectorPath: .status.pods}}}]}}`
	c := testcluster.Shared(t)
	c.Apply(t, "", pools)
	namespace := c.Namespace(t)
	c.Apply(t, namespace, `
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: pool-main,
  ownerReferences: [{apiVersion: example.org/v1, kind: Pool, name: main, uid: a, controller: true}]},
  spec: {selector: {matchLabels: {a: b}},
    template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: pool-main-0,
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: pool-main, uid: b, controller: true}]},
  spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 2, memory: 8Gi}}}]}}`)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "pool-main-0"}}
	running := client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Running"}}`))
	if err := c.Client.Status().Patch(t.Context(), pod, running); err != nil {
		t.Fatal(err)
	}
	var table string
	testtools.Eventually(t, "the report targets the Pool, once that is served", func() bool {
		table = testtools.MustRun(t, c.Command(testtools.Vpactl(t), "report", "-n", namespace))
		return strings.Contains(table, "{apiVersion: example.org/v1, kind: Pool, name: main, ")
	})
	mustHave(t, table, "Pool "+namespace+"/main", "1 pod of 1 owner")
}
