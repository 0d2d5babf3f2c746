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
	promtool, folder := testtools.Need(t, "promtool"), t.TempDir()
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
			s := &stage{T: t, cluster: c, namespace: c.Namespace(t)}
			s.kubeconfig = c.Kubeconfig
			account := s.tap.Kubeconfig(t, c.Deploy(t, folder, s.namespace, "vpactl-watch"), s.namespace)
			c.Apply(t, s.namespace, testcluster.Deployment("w0", "profile: observe"))
			if apply := s.apply(0, 1); !strings.Contains(folder, "live") {
				apply.Args = append(apply.Args, "-n", s.namespace)
				testtools.MustRun(t, apply)
			}
			s.kubeconfig = account
			watcher := testcluster.Background(t, s.vpactl(s.shippedArguments(folder)...))
			isOff := func() bool {
				v := c.VPA(t, s.namespace, "w0-deployment")
				return v != nil && *v.Spec.UpdatePolicy.UpdateMode == "Off" && len(v.OwnerReferences) == 1
			}
			testtools.Eventually(t, "the VPA is there", isOff)
			c.PatchVPA(t, s.namespace, "w0-deployment", "person", `{"metadata":{"ownerReferences":null},"spec":{"updatePolicy":{"updateMode":"Initial"}}}`)
			testtools.Eventually(t, "the edit is undone", isOff)
			if strings.Contains(folder, "live") {
				c.Apply(t, s.namespace, testcluster.Deployment("w0", "profile: none"))
				testtools.Eventually(t, "the VPA is pruned", func() bool { return c.VPA(t, s.namespace, "w0-deployment") == nil })
			}
			if log := watcher.Output(); strings.Contains(log, "forbidden") || strings.Contains(log, "checks do not run") {
				t.Error("the role lacks a right")
			}
		})
	}
}

// shippedArguments fills in what the kubelet would, and keeps the listeners on loopback.
func (s *stage) shippedArguments(folder string) []string {
	var watcher appsv1.Deployment
	if err := s.cluster.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: s.namespace + "-vpactl-watch"}, &watcher); err != nil {
		s.Fatal(err)
	}
	arguments := slices.Clone(watcher.Spec.Template.Spec.Containers[0].Args)
	kubelet := strings.NewReplacer("$(INVENTORY)", "shop", "$(NAMESPACE)", s.namespace, "=:8080", "="+freeAddress(s.T), "=:8081", "="+freeAddress(s.T),
		"/etc/vpagen", filepath.Join(testtools.Root(), "deploy", folder))
	for i, argument := range arguments {
		arguments[i] = kubelet.Replace(argument)
		if strings.Contains(arguments[i], "=:") {
			s.Fatalf("%s would listen on every interface", arguments[i])
		}
	}
	return arguments
}
