package proofs

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const boosted = `---
apiVersion: vpagen.dev/v1
kind: VPAProfiles
featureGates: [CPUStartupBoost]
profiles:
  for-all: {extends: observe, startupBoost: {cpu: {type: Factor, factor: 3}}}
  for-one: {extends: initial, resourcePolicy: {containerPolicies: [{containerName: app, startupBoost: {cpu: {type: Factor, factor: 3}}}]}}
`

func TestPauseStopsAStartupBoost(t *testing.T) {
	c := newCluster(t)
	for _, profile := range []string{"for-all", "for-one"} {
		input := boosted + testcluster.Deployment("web", "profile: "+profile)
		v := veteran{&scene{stage: &stage{Cluster: c}, t: t, namespace: c.Namespace(t), objects: decode(t, web), uids: map[string]types.UID{}}}
		v.deployWorkloads()
		first := v.pods()[0]
		awaitRequest := func(want string) {
			testtools.Eventually(t, "a new pod requests "+want, func() bool {
				pod := &corev1.Pod{Spec: *first.Spec.DeepCopy()}
				pod.Namespace, pod.Name, pod.Labels, pod.OwnerReferences = v.namespace, "next", first.Labels, first.OwnerReferences
				v.must(c.Client.Create(t.Context(), pod, client.DryRunAll))
				return pod.Spec.Containers[0].Resources.Requests.Cpu().String() == want
			})
		}
		run := func(verb string) string {
			return testtools.MustRun(t, c.Command(testtools.Vpactl(t), verb, "deploy/web", "-n", v.namespace))
		}
		v.vpactl(input, "apply")
		awaitRequest("300m")
		run("pause")
		awaitRequest("100m")
		paused := v.vpas()[0].ResourceVersion
		v.vpactl(input, "apply")
		if again := run("pause"); v.vpas()[0].ResourceVersion != paused || !strings.Contains(again, "unchanged") {
			t.Errorf("an apply or a second pause changed the paused VPA: %s", again)
		}
		run("resume")
		awaitRequest("300m")
	}
}
