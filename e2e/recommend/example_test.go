package recommend

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testdump"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

var update = flag.Bool("update", false, "save the example's dump again")

const dumpKinds = "vpa,vpacheckpoint,hpa,deploy,sts,ds,cronjob,pod,limitrange,quota,pdb,node"

const dumpHeader = `# examples/shop in a test cluster, as saved by
#   kubectl get ` + dumpKinds + ` -n shop -o yaml
# VPA's own recommender wrote the recommendations, from usage that is synthetic: see README.md.
`

// The DaemonSet has run only for three hours.
var shopUsage = []testcluster.Usage{
	{VPA: "storefront-deployment", Container: "web", Millicores: 310, Mebibytes: 335},
	{VPA: "checkout-deployment", Container: "api", Millicores: 95, Mebibytes: 610},
	{VPA: "orders-db-statefulset", Container: "postgres", Millicores: 480, Mebibytes: 1650},
	{VPA: "invoices-cronjob", Container: "invoices", Millicores: 700, Mebibytes: 335},
	{VPA: "log-agent-daemonset", Container: "agent", Millicores: 20, Mebibytes: 230, History: 3 * time.Hour},
}

// pretendToRun does what controllers and kubelets would have done to the shop.
func pretendToRun(t *testing.T, c *testcluster.Cluster) {
	t.Helper()
	kubectl := func(args ...string) {
		testtools.MustRun(t, c.Command(testtools.Need(t, "kubectl"), append(args, "-n", "shop")...))
	}
	kubectl("scale", "deployment/storefront", "--replicas=5")
	kubectl("patch", "daemonset/log-agent", "--subresource=status", "-p", `{"status": {"desiredNumberScheduled": 6}}`)
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %[1]s-0, labels: {app: %[1]s, pod-template-hash: a}, " +
		"ownerReferences: [{apiVersion: apps/v1, uid: '1', controller: true, %[2]s}]}, " +
		"spec: {containers: [{name: %[3]s, image: none, resources: {requests: {%[4]s}}}]}}"
	// VPA has resized the agent, and has yet to evict the others.
	for _, p := range [][4]string{
		{"storefront", "kind: ReplicaSet, name: storefront-a", "web", "cpu: 500m, memory: 1Gi"},
		{"checkout", "kind: ReplicaSet, name: checkout-a", "api", "cpu: 400m, memory: 512Mi"},
		{"orders-db", "kind: StatefulSet, name: orders-db", "postgres", "cpu: 1, memory: 2Gi"},
		{"log-agent", "kind: DaemonSet, name: log-agent", "agent", "memory: 284Mi"},
	} {
		c.Apply(t, "shop", fmt.Sprintf(pod, p[0], p[1], p[2], p[3]))
		kubectl("patch", "pod/"+p[0]+"-0", "--subresource=status", "-p", `{"status": {"phase": "Running"}}`)
	}
}

// withoutTimes drops the times of the clusters, in which a dump does differ.
var withoutTimes = cmpopts.AcyclicTransformer("withoutTimes", func(text string) string {
	return regexp.MustCompile(`"time": .*|as of .* UTC`).ReplaceAllString(text, "")
})

func TestTheClusterAndItsDumpAgreeWithTheShippedExample(t *testing.T) {
	t.Parallel()
	c := testcluster.Own(t, testcluster.Options{}) // another test's shop would hold its values
	vpactl := testtools.Vpactl(t)
	c.Apply(t, "shop", render(t, exampleShop))
	pretendToRun(t, c)
	c.Seed(t, "shop", shopUsage...)
	c.Recommend(t, "shop")
	awaitVPAs(t, c, "shop", 5, hasStatus)

	kubectl := testtools.Need(t, "kubectl")
	dumps := []string{exampleDump}
	for _, format := range []string{"yaml", "json"} {
		dump := testtools.MustRun(t, c.Command(kubectl, "get", dumpKinds, "-n", "shop", "-o", format))
		if *update && format == "yaml" {
			testtools.WriteFile(t, exampleDump, dumpHeader+dump)
		}
		file := filepath.Join(t.TempDir(), "dump."+format)
		testtools.WriteFile(t, file, dump)
		dumps = append(dumps, file)
	}
	// The context's namespace is not shop: rightsize has to take it from the sources.
	for _, args := range [][]string{
		{"report", "-n", "shop", "-o", "json", "--ready-for", "balanced"},
		{"rightsize", copyOfShop(t, "shop")},
	} {
		want := testtools.Run(t, c.Command(vpactl, append(args, "--contexts", "shop="+currentContext(t, c))...))
		mustHave(t, want.Stdout, "storefront")
		for _, dump := range dumps {
			got := testtools.Run(t, exec.Command(vpactl,
				append(args, "--from", "shop="+dump, "--as-of", testdump.Date)...))
			if diff := cmp.Diff(want, got, withoutTimes); diff != "" {
				t.Errorf("%s from %s differs from the cluster's (-cluster +dump); "+
					"for the example, run this test with -update:\n%s", args[0], dump, diff)
			}
		}
	}
}
