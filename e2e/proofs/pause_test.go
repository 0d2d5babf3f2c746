package proofs

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const boosted = `---
apiVersion: vpagen.dev/v1
kind: VPAProfiles
featureGates: [CPUStartupBoost]
profiles:
  for-all: {extends: observe, startupBoost: {cpu: {type: Factor, factor: 3}}}
  for-one: {extends: initial, resourcePolicy: {containerPolicies: [` + boostedApp + `]}}
`

const boostedApp = `{containerName: app, startupBoost: {cpu: {type: Factor, factor: 3}}}`

func TestPauseStopsAStartupBoost(t *testing.T) {
	c := newCluster(t)
	for _, profile := range []string{"for-all", "for-one"} {
		input := boosted + testcluster.Deployment("web", "profile: "+profile)
		s := (&environment{Cluster: c}).newScenario(t, web)
		s.deployWorkloads()
		first := s.pods()[0]
		awaitRequest := func(want string) {
			testtools.Eventually(t, "a new pod requests "+want, func() bool {
				pod, err := s.dryRunPod(first)
				s.must(err)
				return pod.Spec.Containers[0].Resources.Requests.Cpu().String() == want
			})
		}
		run := func(verb string) string {
			return testtools.MustRun(t, c.Command(testtools.Vpactl(t), verb, "deploy/web", "-n", s.namespace))
		}
		s.vpactl(input, "apply")
		awaitRequest("300m")
		run("pause")
		awaitRequest("100m")
		paused := s.vpas()[0].ResourceVersion
		s.vpactl(input, "apply")
		if again := run("pause"); s.vpas()[0].ResourceVersion != paused || !strings.Contains(again, "unchanged") {
			t.Errorf("an apply or a second pause changed the paused VPA: %s", again)
		}
		run("resume")
		awaitRequest("300m")
	}
}
