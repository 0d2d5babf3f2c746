package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	promtool := testtools.Need(t, "promtool")
	folder := t.TempDir()
	var shipped struct{ Spec json.RawMessage }
	text := testtools.ReadFile(t, filepath.Join(testtools.Root(), "deploy", "alerts", "rules.yaml"))
	if err := yaml.Unmarshal([]byte(text), &shipped); err != nil {
		t.Fatal(err)
	}
	cases := testtools.ReadFile(t, "testdata/alerts.yaml")
	testtools.WriteFile(t, filepath.Join(folder, "rules.yaml"), string(shipped.Spec))
	testtools.WriteFile(t, filepath.Join(folder, "cases.yaml"), cases)
	testtools.MustRun(t, exec.Command(promtool, "check", "rules", filepath.Join(folder, "rules.yaml")))
	testtools.MustRun(t, exec.Command(promtool, "test", "rules", filepath.Join(folder, "cases.yaml")))
	for _, after := range strings.Split(text, "- alert: ")[1:] {
		if name, _, _ := strings.Cut(after, "\n"); !strings.Contains(cases, `alertname="`+name+`"`) {
			t.Errorf("no case has %s fire", name)
		}
	}
}

// Each folder's watcher runs as a process, with its Deployment's own arguments and its service account's rights alone.
func TestEachShippedWatcherWorksWithItsOwnRole(t *testing.T) {
	t.Parallel()
	c := testcluster.Own(t, testcluster.Options{})
	for _, folder := range []string{"watch-live", "watch-live-namespaced", "watch", "watch-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			h := &harness{T: t, cluster: c, namespace: c.Namespace(t), kubeconfig: c.Kubeconfig}
			account := h.tap.Kubeconfig(t, c.Deploy(t, folder, h.namespace, "vpactl-watch"), h.namespace)
			c.Apply(t, h.namespace, testcluster.Deployment("w0", "profile: observe"))
			isLive := strings.Contains(folder, "live")
			if !isLive {
				apply := h.apply(0, 1)
				apply.Args = append(apply.Args, "-n", h.namespace)
				testtools.MustRun(t, apply)
			}
			h.kubeconfig = account
			watcher := testcluster.Background(t, h.vpactl(h.shippedArguments(folder)...))
			isOff := func() bool {
				v := c.VPA(t, h.namespace, "w0-deployment")
				return v != nil && *v.Spec.UpdatePolicy.UpdateMode == "Off" && len(v.OwnerReferences) == 1
			}
			testtools.Eventually(t, "the VPA is there", isOff)
			const edit = `{"metadata":{"ownerReferences":null},"spec":{"updatePolicy":{"updateMode":"Initial"}}}`
			c.PatchVPA(t, h.namespace, "w0-deployment", "person", edit)
			testtools.Eventually(t, "the edit is undone", isOff)
			if isLive {
				c.Apply(t, h.namespace, testcluster.Deployment("w0", "profile: none"))
				testtools.Eventually(t, "the VPA is pruned", func() bool {
					return c.VPA(t, h.namespace, "w0-deployment") == nil
				})
			}
			log := watcher.Output()
			if strings.Contains(log, "forbidden") || strings.Contains(log, "checks do not run") {
				t.Error("the role lacks a right")
			}
		})
	}
}

// shippedArguments fills in what the kubelet would, and keeps the listeners on loopback.
func (h *harness) shippedArguments(folder string) []string {
	var watcher appsv1.Deployment
	key := client.ObjectKey{Namespace: h.namespace, Name: h.namespace + "-vpactl-watch"}
	if err := h.cluster.Client.Get(h.Context(), key, &watcher); err != nil {
		h.Fatal(err)
	}
	arguments := slices.Clone(watcher.Spec.Template.Spec.Containers[0].Args)
	kubelet := strings.NewReplacer(
		"$(INVENTORY)", "shop",
		"$(NAMESPACE)", h.namespace,
		"=:8080", "="+testtools.FreeAddress(h),
		"=:8081", "="+testtools.FreeAddress(h),
		"/etc/vpagen", filepath.Join(testtools.Root(), "deploy", folder),
	)
	for i, argument := range arguments {
		arguments[i] = kubelet.Replace(argument)
		if strings.Contains(arguments[i], "=:") {
			h.Fatalf("%s would listen on every interface", arguments[i])
		}
	}
	return arguments
}
