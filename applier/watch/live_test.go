package watch_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const (
	live   = "watch-live-namespaced"
	header = "apiVersion: vpagen.dev/v1\nkind: VPAProfiles\n"
	hpa    = `---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
 spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 4}}
`
)

func TestLiveFollowsAWorkloadsLife(t *testing.T) {
	s := watched(t, live)
	s.put(web)
	s.awaitMode("web-deployment", inPlace)
	s.awaitEvent("VPACreated", "Normal Deployment web: Created VPA web-deployment, of profile balanced")
	uid := s.vpa("web-deployment").UID

	s.put(hpa)
	testtools.Eventually(t, "the VPA is narrowed to memory", func() bool {
		resources := s.vpa("web-deployment").Spec.ResourcePolicy.ContainerPolicies[0].ControlledResources
		return resources != nil && slices.Equal(*resources, []corev1.ResourceName{"memory"})
	})
	s.put(deployment("web", "profile: initial"))
	s.awaitMode("web-deployment", "Initial")

	s.put(deployment("web", "profile: balnced"))
	s.awaitEvent("RenderFailed", `Warning Deployment web: unknown profile "balnced"; did you mean "balanced"?`)
	s.quietly(func() { s.put(deployment("bystander")) })
	s.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.awaitMode("web-deployment", "Initial")
	if s.vpa("web-deployment").UID != uid {
		t.Error("the VPA was replaced on the way")
	}

	s.put(deployment("web", "profile: observe", "name: renamed"))
	s.awaitMode("web-deployment", "")
	s.hasMode("renamed", "Off")
	s.put(deployment("web"))
	s.awaitMode("renamed", "")

	s.put(web)
	s.awaitMode("web-deployment", inPlace)
	s.must(s.cluster.Client.Delete(t.Context(), s.workload("web")))
	s.awaitMode("web-deployment", "")
}

func TestLiveRepairsAtStartWhatItMissed(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	names := []string{"edited", "disowned", "out", "deleted", "released"}
	for _, name := range names {
		s.put(deployment(name, "profile: observe"))
	}
	stop := s.start()
	for _, name := range names {
		s.awaitMode(name+"-deployment", "Off")
	}
	stop()

	s.patch("edited-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.patch("disowned-deployment", `{"metadata":{"ownerReferences":null}}`)
	s.patch("out-deployment", `{"metadata":{"ownerReferences":null}}`)
	s.patch("released-deployment", `{"metadata":{"labels":{"vpagen.dev/managed":null}}}`)
	released := s.vpa("released-deployment").ResourceVersion
	s.put(deployment("out"), deployment("released"), canary)
	s.must(s.cluster.Client.Delete(t.Context(), s.workload("deleted")))
	s.start()
	s.settle()
	s.hasMode("edited-deployment", "Off")
	s.hasMode("out-deployment", "")
	s.hasMode("deleted-deployment", "")
	if len(s.vpa("disowned-deployment").OwnerReferences) != 1 || s.vpa("released-deployment").ResourceVersion != released {
		t.Error("the disowned VPA has no owner, or the one whose label was removed after its opt-out was touched")
	}
}

func TestLiveFollowsItsConfigAndKeepsTheLastGoodOne(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	s.put(canary, deployment("plain"), deployment("theirs"), testcluster.HandWrittenVPA("own", "theirs", "Initial"))
	s.configure(header + "rules: [{profile: initial}]")
	s.start()
	s.awaitMode("plain-deployment", "Initial")

	s.quietly(func() {
		s.configure(header + "rules: [{profile: initail}]")
		s.awaitLog("the last good one stays in force")
	})
	s.configure(header + "rules: [{profile: observe}]")
	s.awaitMode("plain-deployment", "Off")
	if count := strings.Count(s.log.String(), `did you mean \"initial\"`); count != 1 {
		t.Errorf("the bad config was reported %d times", count)
	}

	s.hasMode("theirs-deployment", "")
	s.must(s.cluster.Client.Delete(t.Context(), s.vpa("own")))
	s.awaitMode("theirs-deployment", "Off")

	s.put(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {vpagen.dev/profile: none}}}", s.namespace))
	s.awaitMode("plain-deployment", "")
}

func TestLiveTakesOverFromAutovpa(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	s.options.Adopt = true
	s.configure("defaultProfile: safe\nprofiles:\n  safe: {updatePolicy: {updateMode: Initial}}\n")
	s.put(strings.Replace(deployment("web", "profile: safe"), "vpagen.dev", "autovpa.containeroo.ch", 1),
		testcluster.HandWrittenVPA("web-safe-vpa", "web", "Off"))
	s.cluster.PatchVPA(t, s.namespace, "web-safe-vpa", "autovpa", `{"metadata":{"labels":{"autovpa.containeroo.ch/managed":"true"}}}`)
	uid := s.vpa("web-safe-vpa").UID
	s.start()
	s.awaitMode("web-safe-vpa", "Initial")
	if got := s.vpa("web-safe-vpa"); got.UID != uid || got.Labels["autovpa.containeroo.ch/managed"] != "" {
		t.Errorf("the adopted VPA is %+v", got.ObjectMeta)
	}
}

const rolloutCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// A live watcher of every namespace needs a cluster to itself.
func TestLiveClusterWideThroughARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	s := siteIn(t, testcluster.Own(t, testcluster.Options{}))
	s.deploy("watch-live")
	s.configure(header)
	s.put(canary)
	s.start()
	s.settle()

	other := siteIn(t, s.cluster)
	other.put(deployment("plain"), fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {vpagen.dev/profile: initial}}}", other.namespace))
	other.awaitMode("plain-deployment", "Initial")

	// A kind whose CRD was absent is no error, and is picked up later: here at once, with a changed config.
	if strings.Contains(s.log.String(), "level=ERROR") {
		t.Error("the watcher logged an error")
	}
	s.put(rolloutCRD)
	s.awaitServed("argoproj.io", "Rollout")
	other.put("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: plain}, spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: plain}}}")
	s.configure(header + "# changed\n")
	other.awaitMode("plain-rollout", "Initial")
	other.awaitMode("plain-deployment", "")

	uid := s.vpa("canary-deployment").UID
	s.cluster.RestartAPIServer(t)
	s.put(web)
	s.awaitMode("web-deployment", inPlace)
	s.settle()
	// A server that has just started refuses everyone until it has read the roles.
	s.log.Reset()
	if s.vpa("canary-deployment").UID != uid {
		t.Error("a VPA was replaced over the restart")
	}
}

func TestCacheThatCannotFillCausesNoRequestsInALoop(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	s.put(canary)
	var failures, lookups atomic.Int32
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.URL.Path == "/apis/keda.sh" {
			lookups.Add(1)
		}
		if strings.HasSuffix(r.URL.Path, "/deployments") && failures.Add(1) == 1 {
			return nil, errors.New("a passing fault")
		}
		return next.RoundTrip(r)
	})
	s.start()
	s.settle()
	// A slow machine may reach a periodic look as well.
	if lookups.Load() == 0 || lookups.Load() > 3 {
		t.Errorf("an absent kind was looked for %d times", lookups.Load())
	}
}
