package watch_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

const (
	halfConfig  = header + "rules:\n"
	wholeConfig = halfConfig + "- {match: {names: ['w*']}, profile: observe}\n"
)

func (f *fixture) count() int {
	var list vpav1.VerticalPodAutoscalerList
	f.must(f.cluster.Client.List(f.Context(), &list, client.InNamespace(f.namespace)))
	return len(list.Items)
}

func (f *fixture) awaitCount(want int) {
	f.Helper()
	testtools.Eventually(f, fmt.Sprint("there are ", want, " VPAs"), func() bool { return f.count() == want })
}

// startWithRule starts a live watcher, and waits for the VPAs of the canary and, by a rule, of 12 workloads.
func startWithRule(f *fixture) (stop func()) {
	f.deploy(live)
	f.configure(wholeConfig)
	f.put(canary)
	for i := range 12 {
		f.put(deployment(fmt.Sprint("w", i)))
	}
	stop = f.start()
	f.awaitCount(13)
	return stop
}

func prunesHeld(t *testing.T) float64 {
	t.Helper()
	families, err := metrics.Registry.Gather()
	for _, family := range families {
		if family.GetName() == "vpagen_prunes_held" {
			return family.GetMetric()[0].GetGauge().GetValue()
		}
	}
	t.Fatalf("there is no such metric: %v", err)
	return 0
}

// It is not parallel, since all watchers of a process share the metric.
func TestHalfAConfigDeletesNothing(t *testing.T) {
	f := fixtureIn(t, testcluster.Shared(t))
	stop := startWithRule(f)
	uid := f.vpa("w0-deployment").UID
	holds := func(vpas int) {
		t.Helper()
		f.awaitLog(fmt.Sprintf("vpagen.dev/allow-mass-prune=%d", vpas))
		f.awaitCount(vpas + 1) // a prune that was planned on an outdated render waits out a backoff
		f.settle()
		if f.count() != vpas+1 || prunesHeld(t) != float64(vpas) {
			t.Fatalf("%d VPAs are left, and the metric has %v held; want the canary and %d",
				f.count(), prunesHeld(t), vpas)
		}
		f.log.Reset()
	}
	inventory := &corev1.ConfigMap{}
	inventory.Namespace, inventory.Name = f.namespace, "shop"
	allow := func(count string) {
		patch := `{"metadata":{"annotations":{"vpagen.dev/allow-mass-prune":"` + count + `"}}}`
		f.must(f.cluster.Client.Patch(t.Context(), inventory, client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	// An approval that is left over from an earlier hold does not count.
	f.settle()
	allow("12")
	f.configure(halfConfig)
	holds(12)
	f.awaitEvent("MassPruneHeld", "Warning ConfigMap shop")

	f.configure(wholeConfig)
	f.awaitLog("no mass prune is held any more")
	stop()
	f.configure(halfConfig)
	stop = f.start()
	holds(12)
	if f.vpa("w0-deployment").UID != uid {
		t.Error("a VPA was replaced")
	}

	// What a workload says itself goes through, and frees none of the others.
	f.put(deployment("w1", "profile: none"))
	f.must(f.cluster.Client.Delete(t.Context(), f.workload("w2")))
	holds(10)
	// So few would not be held anew, but a restart takes the hold over.
	stop()
	f.start()
	holds(10)

	allow("3")
	f.settle()
	f.awaitCount(11)
	allow("10")
	f.awaitCount(1)
	f.must(f.cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(inventory), inventory))
	if left := inventory.Annotations["vpagen.dev/allow-mass-prune"]; left != "" {
		t.Errorf("the approval %q stays for another time", left)
	}
}

// It is not parallel, since all watchers of a process share the metric of held prunes.
func TestALostNameTemplateRenamesNothing(t *testing.T) {
	f := fixtureIn(t, testcluster.Shared(t))
	stop := startWithRule(f)
	uid := f.vpa("w0-deployment").UID
	f.configure(wholeConfig + "nameTemplate: '{{ .WorkloadName }}-vpa'\n")
	f.awaitLog("vpagen.dev/allow-mass-prune=13")
	stop()
	f.log.Reset()
	f.start()
	f.awaitLog("vpagen.dev/allow-mass-prune=13")

	// A name that a workload asks for itself goes through.
	f.put(deployment("w1", "name: own"))
	f.awaitLog("vpagen.dev/allow-mass-prune=12")
	testtools.Eventually(t, "it is renamed", func() bool {
		return f.vpa("own") != nil && f.vpa("w1-deployment") == nil
	})
	if f.count() != 13 || f.vpa("w0-deployment").UID != uid {
		t.Fatalf("there are %d VPAs, or one was replaced", f.count())
	}

	inventory := &corev1.ConfigMap{}
	inventory.Namespace, inventory.Name = f.namespace, "shop"
	const patch = `{"metadata":{"annotations":{"vpagen.dev/allow-mass-prune":"12"}}}`
	f.must(f.cluster.Client.Patch(t.Context(), inventory, client.RawPatch(types.MergePatchType, []byte(patch))))
	testtools.Eventually(t, "all are renamed", func() bool {
		return f.vpa("w0-vpa") != nil && f.vpa("w0-deployment") == nil && f.count() == 13
	})
}

func TestAllowMassPruneLiftsTheGuard(t *testing.T) {
	f := newFixture(t)
	startWithRule(f)()
	f.configure(halfConfig)
	f.options.AllowMassPrune = true
	f.start()
	f.awaitCount(1)
}

func TestFightSlowsDownForThatVPAAlone(t *testing.T) {
	f := watched(t, live, web)
	f.awaitMode("web-deployment", inPlace)
	fighting, stop := context.WithCancel(t.Context())
	var rival sync.WaitGroup
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`))
	rival.Go(func() {
		for v := f.vpa("web-deployment"); fighting.Err() == nil; time.Sleep(10 * time.Millisecond) {
			// An error does not matter, as it tries again at once.
			_ = f.cluster.Client.Patch(fighting, v, patch, client.FieldOwner("argocd-controller"))
		}
	})
	f.awaitEvent("VPAContested", "argocd-controller keeps changing it back")
	f.settle()
	stop()
	rival.Wait()
	// The restore that was put off still comes, with no further event to prompt it.
	f.awaitMode("web-deployment", inPlace)
	if strings.Contains(f.log.String(), "canary-deployment: another") {
		t.Error("the canary was slowed down too")
	}
}

func TestWatcherLogsAPolicysAdvice(t *testing.T) {
	f := watched(t, live)
	f.cluster.AdviseIn(t, f.namespace, "set a maxAllowed")
	f.put(web)
	f.awaitLog("set a maxAllowed")
	f.settle()
	if times := strings.Count(f.log.String(), "set a maxAllowed"); times != 1 {
		t.Errorf("it is logged %d times", times)
	}
}

func TestWatcherTakesADefaultForNoDrift(t *testing.T) {
	t.Parallel()
	f := fixtureIn(t, testcluster.Own(t, testcluster.Options{}))
	f.deploy("watch-namespaced")
	f.put(web, canary)
	f.apply(web, canary)
	f.cluster.DefaultFields(t)
	testtools.Eventually(t, "the defaults show", func() bool {
		return f.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas != nil
	})
	f.start()
	f.settle()
	f.quietly(func() { f.put(deployment("bystander")) })
	f.patch("web-deployment", `{"spec":{"updatePolicy":{"minReplicas":5}}}`)
	testtools.Eventually(t, "the edit is undone", func() bool {
		return *f.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas == 2
	})
	if failures := f.events("VPAFailed"); len(failures) > 0 {
		t.Error(failures)
	}
}
