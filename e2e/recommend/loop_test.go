package recommend

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestTheLoopCloses(t *testing.T) {
	t.Parallel()
	c := testcluster.Own(t, testcluster.Options{}) // another test's shop would hold its values
	program := testtools.Vpactl(t)
	namespace := c.Namespace(t)
	shop := copyOfShop(t, namespace)
	rendered := filepath.Join(t.TempDir(), "rendered.yaml")
	vpactl := func(args ...string) string {
		t.Helper()
		outcome := testtools.Run(t, c.Command(program, append(args, "-n", namespace)...))
		if outcome.Status != 0 {
			t.Fatalf("vpactl %s: %+v", args, outcome)
		}
		return outcome.Stdout + outcome.Stderr
	}
	c.Seed(t, namespace, shopUsage...)

	testtools.WriteFile(t, rendered, render(t, shop))
	deploy := []string{"apply", "-f", rendered, "--inventory", "shop", "--all", "--wait"}
	apply := testcluster.Background(t, c.Command(program, append(deploy, "-n", namespace)...))
	awaitVPAs(t, c, namespace, 5, func(vpav1.VerticalPodAutoscaler) bool { return true })
	c.Recommend(t, namespace)
	if status := apply.Wait(); status != 0 {
		t.Fatalf("apply ended with status %d", status)
	}
	mustHave(t, vpactl("report", "-o", "csv"), ",web,1,memory,Mi,1024,392,", ",invoices,1,memory,Mi,256,392,")

	storefront := filepath.Join(shop, "storefront.yaml")
	want := strings.Replace(testtools.ReadFile(t, storefront), "memory: 1Gi", "memory: 720Mi", 1)
	mustHave(t, vpactl("rightsize", shop, "--write"), "6 changes in 4 files")
	if diff := cmp.Diff(want, testtools.ReadFile(t, storefront)); diff != "" {
		t.Error(diff)
	}
	mustHave(t, vpactl("rightsize", shop, "--write"), "0 changes in 0 files")

	// The API server takes the edited sources, and the next step of a cut starts from them.
	testtools.WriteFile(t, rendered, render(t, shop))
	vpactl(deploy...)
	mustHave(t, vpactl("report", "-o", "csv"), ",web,1,memory,Mi,720,392,", ",invoices,1,cpu,m,820,813,")
	mustHave(t, vpactl("rightsize", shop), "web memory 720Mi → 512Mi")

	vpactl("pause", "Deployment/storefront")
	mustHave(t, vpactl("report"), "storefront-deployment  paused", "vpactl resume Deployment/storefront")
}
