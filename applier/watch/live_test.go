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

// annotateNamespace gives the test's Namespace a profile.
func (f *fixture) annotateNamespace(profile string) {
	f.Helper()
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {vpagen.dev/profile: %s}}}"
	f.put(fmt.Sprintf(namespace, f.namespace, profile))
}

func TestLiveFollowsAWorkloadsLife(t *testing.T) {
	f := watched(t, live)
	f.put(web)
	f.awaitMode("web-deployment", inPlace)
	f.awaitEvent("VPACreated", "Normal Deployment web: Created VPA web-deployment, of profile balanced")
	uid := f.vpa("web-deployment").UID

	f.put(hpa)
	testtools.Eventually(t, "the VPA is narrowed to memory", func() bool {
		resources := f.vpa("web-deployment").Spec.ResourcePolicy.ContainerPolicies[0].ControlledResources
		return resources != nil && slices.Equal(*resources, []corev1.ResourceName{"memory"})
	})
	f.put(deployment("web", "profile: initial"))
	f.awaitMode("web-deployment", "Initial")

	f.put(deployment("web", "profile: balnced"))
	f.awaitEvent("RenderFailed", `Warning Deployment web: unknown profile "balnced"; did you mean "balanced"?`)
	f.quietly(func() { f.put(deployment("bystander")) })
	f.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.awaitMode("web-deployment", "Initial")
	if f.vpa("web-deployment").UID != uid {
		t.Error("the VPA was replaced on the way")
	}

	f.put(deployment("web", "profile: observe", "name: renamed"))
	f.awaitMode("web-deployment", "")
	f.hasMode("renamed", "Off")
	f.put(deployment("web"))
	f.awaitMode("renamed", "")

	f.put(web)
	f.awaitMode("web-deployment", inPlace)
	f.must(f.cluster.Client.Delete(t.Context(), f.workload("web")))
	f.awaitMode("web-deployment", "")
}

func TestLiveRepairsAtStartWhatItMissed(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	names := []string{"edited", "disowned", "out", "deleted", "released"}
	for _, name := range names {
		f.put(deployment(name, "profile: observe"))
	}
	stop := f.start()
	for _, name := range names {
		f.awaitMode(name+"-deployment", "Off")
	}
	stop()

	f.patch("edited-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.patch("disowned-deployment", `{"metadata":{"ownerReferences":null}}`)
	f.patch("out-deployment", `{"metadata":{"ownerReferences":null}}`)
	f.patch("released-deployment", `{"metadata":{"labels":{"vpagen.dev/managed":null}}}`)
	released := f.vpa("released-deployment").ResourceVersion
	f.put(deployment("out"), deployment("released"), canary)
	f.must(f.cluster.Client.Delete(t.Context(), f.workload("deleted")))
	f.start()
	f.settle()
	f.hasMode("edited-deployment", "Off")
	f.hasMode("out-deployment", "")
	f.hasMode("deleted-deployment", "")
	if len(f.vpa("disowned-deployment").OwnerReferences) != 1 {
		t.Error("the disowned VPA has no owner")
	}
	if f.vpa("released-deployment").ResourceVersion != released {
		t.Error("the VPA whose label was removed after its opt-out was touched")
	}
}

func TestLiveFollowsItsConfigAndKeepsTheLastGoodOne(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	f.put(canary, deployment("plain"), deployment("theirs"), testcluster.HandWrittenVPA("own", "theirs", "Initial"))
	f.configure(header + "rules: [{profile: initial}]")
	f.start()
	f.awaitMode("plain-deployment", "Initial")

	f.quietly(func() {
		f.configure(header + "rules: [{profile: initail}]")
		f.awaitLog("the last good one stays in force")
	})
	f.configure(header + "rules: [{profile: observe}]")
	f.awaitMode("plain-deployment", "Off")
	if count := strings.Count(f.log.String(), `did you mean \"initial\"`); count != 1 {
		t.Errorf("the bad config was reported %d times", count)
	}

	f.hasMode("theirs-deployment", "")
	f.must(f.cluster.Client.Delete(t.Context(), f.vpa("own")))
	f.awaitMode("theirs-deployment", "Off")

	f.annotateNamespace("none")
	f.awaitMode("plain-deployment", "")
}

func TestLiveTakesOverFromAutovpa(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	f.options.Adopt = true
	f.configure("defaultProfile: safe\nprofiles:\n  safe: {updatePolicy: {updateMode: Initial}}\n")
	f.put(strings.Replace(deployment("web", "profile: safe"), "vpagen.dev", "autovpa.containeroo.ch", 1),
		testcluster.HandWrittenVPA("web-safe-vpa", "web", "Off"))
	f.cluster.PatchVPA(t, f.namespace, "web-safe-vpa", "autovpa",
		`{"metadata":{"labels":{"autovpa.containeroo.ch/managed":"true"}}}`)
	uid := f.vpa("web-safe-vpa").UID
	f.start()
	f.awaitMode("web-safe-vpa", "Initial")
	if got := f.vpa("web-safe-vpa"); got.UID != uid || got.Labels["autovpa.containeroo.ch/managed"] != "" {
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
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// A live watcher of every namespace needs a cluster to itself.
func TestLiveClusterWideThroughARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	f := fixtureIn(t, testcluster.Own(t, testcluster.Options{}))
	f.deploy("watch-live")
	f.configure(header)
	f.put(canary)
	f.start()
	f.settle()

	other := fixtureIn(t, f.cluster)
	other.put(deployment("plain"))
	other.annotateNamespace("initial")
	other.awaitMode("plain-deployment", "Initial")

	// A kind whose CRD was absent is no error, and is picked up later: here at once, with a changed config.
	if strings.Contains(f.log.String(), "level=ERROR") {
		t.Error("the watcher logged an error")
	}
	f.put(rolloutCRD)
	f.awaitServed("argoproj.io", "Rollout")
	other.put("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: plain}, " +
		"spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: plain}}}")
	f.configure(header + "# changed\n")
	other.awaitMode("plain-rollout", "Initial")
	other.awaitMode("plain-deployment", "")

	uid := f.vpa("canary-deployment").UID
	f.cluster.RestartAPIServer(t)
	f.put(web)
	f.awaitMode("web-deployment", inPlace)
	f.settle()
	// A server that has just started refuses everyone until it has read the roles.
	f.log.Reset()
	if f.vpa("canary-deployment").UID != uid {
		t.Error("a VPA was replaced over the restart")
	}
}

func TestCacheThatCannotFillCausesNoRequestsInALoop(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	f.put(canary)
	var failures, lookups atomic.Int32
	f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.URL.Path == "/apis/keda.sh" {
			lookups.Add(1)
		}
		if strings.HasSuffix(r.URL.Path, "/deployments") && failures.Add(1) == 1 {
			return nil, errors.New("a passing fault")
		}
		return next.RoundTrip(r)
	})
	f.start()
	f.settle()
	// A slow machine may reach a periodic look as well.
	if lookups.Load() == 0 || lookups.Load() > 3 {
		t.Errorf("an absent kind was looked for %d times", lookups.Load())
	}
}
