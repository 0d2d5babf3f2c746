package recommend

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
	"github.com/vpagen/vpagen/internal/yaml"
)

const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: %s, annotations: {vpagen.dev/profile: observe}}
spec:
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  values:
    replicas: 2
`

// Each pod uses 200m and 400Mi. Helm stands in for Flux's controller.
func TestTheLoopClosesOnAHelmReleaseWithRealSamples(t *testing.T) {
	t.Parallel()
	helm := testtools.Need(t, "helm")
	testtools.Need(t, "kube-controller-manager")
	c := testcluster.Own(t, testcluster.Options{Pods: true})
	c.RunControllers(t, "deployment", "replicaset")
	c.RunPods(t)
	namespace := c.Namespace(t)
	folder := t.TempDir()
	file := filepath.Join(folder, "release.yaml")
	values := filepath.Join(t.TempDir(), "values.json")
	testtools.WriteFile(t, file, fmt.Sprintf(release, namespace))
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := c.Command(program, append(args, "-n", namespace)...)
		cmd.Env = append(cmd.Environ(), "PATH="+testtools.Path(), "VPAGEN_CACHE_DIR="+filepath.Join(folder, ".cache"))
		outcome := testtools.Run(t, cmd)
		if outcome.Status != 0 {
			t.Fatalf("%s: %+v", cmd, outcome)
		}
		return outcome.Stdout + outcome.Stderr
	}
	deploy := func() {
		root, err := yaml.ParseOne(file, []byte(testtools.ReadFile(t, file)))
		text, jsonErr := yaml.JSON(yaml.Get(root, "spec", "values"), yaml.Modern)
		if err := errors.Join(err, jsonErr, os.WriteFile(values, text, 0o600)); err != nil {
			t.Fatal(err)
		}
		template := exec.Command(helm, "template", "web", "testdata/charts/app", "--values", values)
		c.Apply(t, namespace, testtools.MustRun(t, template))
	}
	expand := []string{file, "--expand", "--offline", "--mirror", "app=testdata/charts/app"}
	vpas := filepath.Join(t.TempDir(), "vpas.yaml")
	deploy()
	run(testtools.Vpagen(t), append([]string{"render", "--only-vpas", "-o", vpas}, expand...)...)
	run(testtools.Vpactl(t), "apply", "-f", vpas, "--inventory", "shop")
	c.Recommend(t, namespace)
	testtools.Eventually(t, "a checkpoint has samples", func() bool {
		var list vpav1.VerticalPodAutoscalerCheckpointList
		err := c.Client.List(t.Context(), &list, client.InNamespace(namespace))
		return err == nil && len(list.Items) == 1 && list.Items[0].Status.TotalSamplesCount > 0
	})

	rightsize := []string{"rightsize", "--write", "--threshold", "1%", "--contexts", currentContext(t, c)}
	rightsize = append(rightsize, expand...)
	mustHave(t, run(testtools.Vpactl(t), rightsize...),
		"it has 0 minutes of history, and needs 7 days", "0 changes")
	rightsize = append(rightsize, "--allow-low-confidence")
	mustHave(t, run(testtools.Vpactl(t), rightsize...), "2 changes in 1 file")
	const want = "replicas: 2\n    resources:\n      requests:\n        cpu: 250m\n        memory: 496Mi\n"
	if got := testtools.ReadFile(t, file); !strings.HasSuffix(got, want) {
		t.Errorf("the release is now:\n%s", got)
	}
	deploy()
	mustHave(t, run(testtools.Vpactl(t), "report", "-o", "csv"), ",app,2,cpu,m,250,247,", ",app,2,memory,Mi,496,489,")
	mustHave(t, run(testtools.Vpactl(t), rightsize...), "0 changes in 0 files")
}

func currentContext(t *testing.T, c *testcluster.Cluster) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	return config.CurrentContext
}
