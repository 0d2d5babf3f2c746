package watch_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/applier/watch"
	"github.com/vpagen/vpagen/fn/krm"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// watched returns a site whose watcher holds the canary and the documents.
func watched(t *testing.T, folder string, documents ...string) *site {
	s := newSite(t)
	s.deploy(folder)
	if s.put(append(documents, canary)...); !s.options.Live {
		s.apply(append(documents, canary)...)
	}
	s.start()
	s.settle()
	return s
}

func TestTamperingIsRepaired(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch", "watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			s := watched(t, folder, web)
			s.awaitMode("web-deployment", inPlace)
			want := s.vpa("web-deployment")
			for name, patch := range map[string]string{
				"edited":            `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`,
				"extended":          `{"spec":{"updatePolicy":{"minReplicas":1},"recommenders":[{"name":"x"}]}}`,
				"unlabelled":        `{"metadata":{"labels":null}}`,
				"not managed":       `{"metadata":{"labels":{"vpagen.dev/managed":null}}}`,
				"out of the set":    `{"metadata":{"labels":{"applyset.kubernetes.io/part-of":null}}}`,
				"another's profile": `{"metadata":{"labels":{"vpagen.dev/profile":"x"}}}`,
				"disowned":          `{"metadata":{"ownerReferences":null}}`,
				"deleted":           "",
			} {
				if patch == "" {
					s.must(s.cluster.Client.Delete(t.Context(), want))
				} else {
					s.patch("web-deployment", patch)
				}
				testtools.Eventually(t, "the VPA that was "+name+" is restored", func() bool {
					got := s.vpa("web-deployment")
					return got != nil && equality.Semantic.DeepEqual(
						[]any{got.Spec, got.Labels, got.OwnerReferences}, []any{want.Spec, want.Labels, want.OwnerReferences})
				})
				s.settle()
			}
			s.awaitEvent("VPARestored", "Normal Deployment web: Restored VPA web-deployment")
		})
	}
}

func TestNoWritesAtRest(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			s := watched(t, folder, web)
			s.awaitMode("web-deployment", inPlace)
			if strings.Contains(s.log.String(), "VPASkipped") {
				t.Error("a cache that was still filling was reported as a missing workload")
			}
			s.quietly(func() {
				s.touchStatus("web-deployment")
				s.patch("web-deployment", `{"metadata":{"labels":{"team":"a"}}}`)
				s.patchWorkload("web", `{"spec":{"replicas":1}}`)
				s.patchWorkload("web", `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
				s.put(deployment("bystander"))
			})
			s.quietly(func() {
				s.start()
				testtools.Eventually(t, "a second watcher has started", func() bool { return strings.Count(s.log.String(), "Starting workers") == 2 })
			})
		})
	}
}

func TestPausedVPAStaysOff(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			s := watched(t, folder, web)
			s.awaitMode("web-deployment", inPlace)
			s.quietly(func() {
				_, err := s.applier.Pause(t.Context(), "deployment", "web")
				s.must(err)
			})
			s.awaitLog("paused, so held at Off")
			s.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
			s.awaitMode("web-deployment", "Off")
			s.patch("web-deployment", `{"metadata":{"annotations":{"vpagen.dev/paused":null}}}`)
			s.awaitMode("web-deployment", inPlace)
		})
	}
}

func TestApplyTakesEffectWithNoFightAndNoResurrection(t *testing.T) {
	fleet := func(annotations ...string) (documents []string) {
		for i := range 20 {
			documents = append(documents, deployment(fmt.Sprint("w", i), annotations...))
		}
		return documents
	}
	s := watched(t, "watch-namespaced", fleet("profile: observe")...)
	s.tap.Take()
	s.apply(append(fleet("profile: initial"), canary)...)
	s.settle()
	if unchanged := s.apply(append(fleet("profile: initial"), canary)...).Count(applier.Unchanged); unchanged != 21 {
		t.Errorf("only %d VPAs stayed as applied", unchanged)
	}
	s.apply(append(fleet(), canary)...)
	s.settle()
	for i := range 20 {
		s.hasMode(fmt.Sprint("w", i, "-deployment"), "")
	}
	if restored := s.events("VPARestored"); len(restored) > 0 {
		t.Errorf("the watcher fought the apply: %q", restored)
	}
}

func TestNothingIsWrittenWhileTheLockIsHeld(t *testing.T) {
	s := watched(t, "watch-namespaced", web)
	lock := func(annotations string) {
		s.put(`{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, annotations: {` + annotations + `}}}`)
	}
	expires := time.Now().Add(5 * time.Second)
	lock("vpagen.dev/lock-holder: dead, vpagen.dev/lock-expires: '" + expires.UTC().Format(time.RFC3339Nano) + "'")
	s.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.awaitMode("web-deployment", inPlace)
	if time.Now().Before(expires) {
		t.Error("the VPA was restored before the lock expired")
	}
}

func TestRestoresOnlyWhatIsWantedAndHasAWorkload(t *testing.T) {
	gone, going, dropped := deployment("gone", "profile: observe"), deployment("going", "profile: observe"), deployment("dropped", "profile: observe")
	s := watched(t, "watch-namespaced", gone, going, dropped, deployment("kept", "profile: observe"), web)
	rendered, _ := krm.Run([]byte(gone+going+web+canary), krm.Options{})
	_, err := s.applier.Apply(t.Context(), applier.FromBytes("input", rendered), applier.Options{Inventory: "shop", NoPrune: true})
	s.must(err)
	rendered, _ = krm.Run([]byte(deployment("web", "profile: initial")), krm.Options{})
	_, err = s.applier.Apply(t.Context(), applier.FromBytes("input", rendered), applier.Options{Inventory: "other", Adopt: true})
	s.must(err)

	s.patchWorkload("going", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	for _, name := range []string{"gone", "going"} {
		s.must(s.cluster.Client.Delete(t.Context(), s.workload(name)))
	}
	for _, name := range []string{"gone-deployment", "going-deployment", "dropped-deployment"} {
		s.must(s.cluster.Client.Delete(t.Context(), s.vpa(name)))
		s.settle()
		s.hasMode(name, "")
	}
	// It deletes nothing, and never writes another inventory's VPA.
	s.hasMode("kept-deployment", "Off")
	s.hasMode("web-deployment", "Initial")
}

func TestChangedAnnotationGetsOneWarning(t *testing.T) {
	s := watched(t, "watch-namespaced", web)
	s.put(deployment("web", "profile: observe"))
	s.awaitEvent("ProfileDiffers", `Warning Deployment web: vpagen.dev/profile is "observe" here, but VPA web-deployment was applied with profile balanced`)
	s.quietly(func() { s.put(deployment("bystander")) })
	s.hasMode("web-deployment", inPlace)
}

func TestFailingVPABacksOffAndHoldsUpNoOther(t *testing.T) {
	s := watched(t, "watch-namespaced", web)
	var failures atomic.Int32
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/web-deployment") && failures.Add(1) <= 4 {
			return nil, errors.New("a passing fault")
		}
		return next.RoundTrip(r)
	})
	s.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.settle()
	s.awaitMode("web-deployment", inPlace)
	if events := s.events("VPAFailed"); len(events) != 1 {
		t.Errorf("the fault was reported as %q", events)
	}
}

func TestRefusedWriteWaitsForAChange(t *testing.T) {
	s := watched(t, "watch-namespaced", web)
	s.cluster.EnforcePolicy(t)
	s.patch("web-deployment", `{"metadata":{"labels":{"frozen":"yes"}},"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.awaitEvent("VPAFailed", "spec is immutable")
	s.quietly(func() { s.put(deployment("bystander")) })
	s.patch("web-deployment", `{"metadata":{"labels":{"frozen":null}}}`)
	s.awaitMode("web-deployment", inPlace)
}

func TestEachKindOfWriterRefusesTheOthersInventory(t *testing.T) {
	s := watched(t, "watch-live-namespaced")
	if _, err := s.applier.Apply(t.Context(), applier.FromBytes("input", []byte(deployment("x"))), applier.Options{Inventory: "shop"}); err == nil ||
		!strings.Contains(err.Error(), "is kept by vpactl watch --live") {
		t.Errorf("apply on a live inventory: %v", err)
	}
	applied := siteIn(t, testcluster.Shared(t))
	applied.apply(web)
	err := watch.Run(t.Context(), s.cluster.Config, watch.Options{Namespace: applied.namespace, Inventory: "shop", Live: true})
	if err == nil || !strings.Contains(err.Error(), "is kept by vpactl apply") {
		t.Errorf("a live watcher on an applied inventory: %v", err)
	}
}

func TestChangeThatAdmissionUndoesWaitsForAChange(t *testing.T) {
	s := watched(t, "watch-namespaced", web)
	s.tap.Intercept(testcluster.Mutate(`"updateMode":"InPlaceOrRecreate"`, `"updateMode":"Initial"`))
	s.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	s.awaitEvent("VPAFailed", "undoes our change")
	s.quietly(func() { s.put(deployment("bystander")) })
}

func TestMalformedNamespaceIsRefused(t *testing.T) {
	s := newSite(t)
	err := watch.Run(t.Context(), s.cluster.Config, watch.Options{Namespace: s.namespace, Inventory: "shop", WatchNamespaces: []string{s.namespace, ""}})
	if err == nil || !strings.Contains(err.Error(), "correct --watch-namespace") {
		t.Errorf("the error is %v", err)
	}
}
