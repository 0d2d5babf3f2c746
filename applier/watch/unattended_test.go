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

func (s *site) count() int {
	var list vpav1.VerticalPodAutoscalerList
	s.must(s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
	return len(list.Items)
}

func (s *site) awaitCount(want int) {
	s.Helper()
	testtools.Eventually(s, fmt.Sprint("there are ", want, " VPAs"), func() bool { return s.count() == want })
}

// ruled returns a site whose live watcher has given VPAs to the canary and, by a rule, to 12 workloads.
func ruled(s *site) (stop func()) {
	s.deploy(live)
	s.configure(wholeConfig)
	s.put(canary)
	for i := range 12 {
		s.put(deployment(fmt.Sprint("w", i)))
	}
	stop = s.start()
	s.awaitCount(13)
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
	s := siteIn(t, testcluster.Shared(t))
	stop := ruled(s)
	uid := s.vpa("w0-deployment").UID
	holds := func(vpas int) {
		t.Helper()
		s.awaitLog(fmt.Sprintf("vpagen.dev/allow-mass-prune=%d", vpas))
		s.settle()
		if s.count() != vpas+1 || prunesHeld(t) != float64(vpas) {
			t.Fatalf("%d VPAs are left, and the metric has %v held; want the canary and %d", s.count(), prunesHeld(t), vpas)
		}
		s.log.Reset()
	}
	inventory := &corev1.ConfigMap{}
	inventory.Namespace, inventory.Name = s.namespace, "shop"
	allow := func(count string) {
		s.must(s.cluster.Client.Patch(t.Context(), inventory,
			client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"vpagen.dev/allow-mass-prune":"`+count+`"}}}`))))
	}
	// A go-ahead that is left from another time is none.
	s.settle()
	allow("12")
	s.configure(halfConfig)
	holds(12)
	s.awaitEvent("MassPruneHeld", "Warning ConfigMap shop")

	s.configure(wholeConfig)
	s.awaitLog("no mass prune is held any more")
	stop()
	s.configure(halfConfig)
	stop = s.start()
	holds(12)
	if s.vpa("w0-deployment").UID != uid {
		t.Error("a VPA was replaced")
	}

	// What a workload says itself goes through, and frees none of the others.
	s.put(deployment("w1", "profile: none"))
	s.must(s.cluster.Client.Delete(t.Context(), s.workload("w2")))
	holds(10)
	// So few would not be held anew, but a restart takes the hold over.
	stop()
	s.start()
	holds(10)

	allow("3")
	s.settle()
	s.awaitCount(11)
	allow("10")
	s.awaitCount(1)
	s.must(s.cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(inventory), inventory))
	if left := inventory.Annotations["vpagen.dev/allow-mass-prune"]; left != "" {
		t.Errorf("the go-ahead %q stays for another time", left)
	}
}

func TestAllowMassPruneLiftsTheGuard(t *testing.T) {
	s := newSite(t)
	ruled(s)()
	s.configure(halfConfig)
	s.options.AllowMassPrune = true
	s.start()
	s.awaitCount(1)
}

func TestFightSlowsDownForThatVPAAlone(t *testing.T) {
	s := watched(t, live, web)
	s.awaitMode("web-deployment", inPlace)
	fighting, stop := context.WithCancel(t.Context())
	var rival sync.WaitGroup
	rival.Go(func() {
		for v := s.vpa("web-deployment"); fighting.Err() == nil; time.Sleep(10 * time.Millisecond) {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`))
			_ = s.cluster.Client.Patch(fighting, v, patch, client.FieldOwner("argocd-controller")) // it tries again at once
		}
	})
	s.awaitEvent("VPAContested", "argocd-controller keeps changing it back")
	s.settle()
	stop()
	rival.Wait()
	// The restore that was put off still comes, with no further event to prompt it.
	s.awaitMode("web-deployment", inPlace)
	if strings.Contains(s.log.String(), "canary-deployment: another") {
		t.Error("the canary was slowed down too")
	}
}

func TestWatcherLogsAPolicysAdvice(t *testing.T) {
	s := watched(t, live)
	s.cluster.AdviseIn(t, s.namespace, "set a maxAllowed")
	s.put(web)
	s.awaitLog("set a maxAllowed")
	s.settle()
	if times := strings.Count(s.log.String(), "set a maxAllowed"); times != 1 {
		t.Errorf("it is logged %d times", times)
	}
}

func TestWatcherTakesADefaultForNoDrift(t *testing.T) {
	t.Parallel()
	s := siteIn(t, testcluster.Own(t, testcluster.Options{}))
	s.deploy("watch-namespaced")
	s.put(web, canary)
	s.apply(web, canary)
	s.cluster.DefaultFields(t)
	testtools.Eventually(t, "the defaults show", func() bool { return s.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas != nil })
	s.start()
	s.settle()
	s.quietly(func() { s.put(deployment("bystander")) })
	s.patch("web-deployment", `{"spec":{"updatePolicy":{"minReplicas":5}}}`)
	testtools.Eventually(t, "the edit is undone", func() bool { return *s.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas == 2 })
	if failures := s.events("VPAFailed"); len(failures) > 0 {
		t.Error(failures)
	}
}
