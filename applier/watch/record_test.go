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
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// watched returns a fixture whose watcher holds the canary and the documents.
func watched(t *testing.T, folder string, documents ...string) *fixture {
	f := newFixture(t)
	f.deploy(folder)
	f.put(append(documents, canary)...)
	if !f.options.Live {
		f.apply(append(documents, canary)...)
	}
	f.start()
	f.settle()
	return f
}

func TestTamperingIsRepaired(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch", "watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			f := watched(t, folder, web)
			f.awaitMode("web-deployment", inPlace)
			want := f.vpa("web-deployment")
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
					f.must(f.cluster.Client.Delete(t.Context(), want))
				} else {
					f.patch("web-deployment", patch)
				}
				testtools.Eventually(t, "the VPA that was "+name+" is restored", func() bool {
					got := f.vpa("web-deployment")
					return got != nil && equality.Semantic.DeepEqual(
						[]any{got.Spec, got.Labels, got.OwnerReferences},
						[]any{want.Spec, want.Labels, want.OwnerReferences})
				})
				f.settle()
			}
			f.awaitEvent("VPARestored", "Normal Deployment web: Restored VPA web-deployment")
		})
	}
}

func TestNoWritesAtRest(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			f := watched(t, folder, web)
			f.awaitMode("web-deployment", inPlace)
			if strings.Contains(f.log.String(), "VPASkipped") {
				t.Error("a cache that was still filling was reported as a missing workload")
			}
			f.quietly(func() {
				f.touchStatus("web-deployment")
				f.patch("web-deployment", `{"metadata":{"labels":{"team":"a"}}}`)
				f.patchWorkload("web", `{"spec":{"replicas":1}}`)
				f.patchWorkload("web",
					`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
				f.put(deployment("bystander"))
			})
			f.quietly(func() {
				f.start()
				testtools.Eventually(t, "a second watcher has started", func() bool {
					return strings.Count(f.log.String(), "Starting workers") == 2
				})
			})
		})
	}
}

func TestPausedVPAStaysOff(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"watch-namespaced", "watch-live-namespaced"} {
		t.Run(folder, func(t *testing.T) {
			f := watched(t, folder, web)
			f.awaitMode("web-deployment", inPlace)
			f.quietly(func() {
				_, err := f.applier.Pause(t.Context(), "deployment", "web")
				f.must(err)
			})
			f.awaitLog("paused, so held at Off")
			f.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
			f.awaitMode("web-deployment", "Off")
			f.patch("web-deployment", `{"metadata":{"annotations":{"vpagen.dev/paused":null}}}`)
			f.awaitMode("web-deployment", inPlace)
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
	f := watched(t, "watch-namespaced", fleet("profile: observe")...)
	f.tap.Take()
	f.apply(append(fleet("profile: initial"), canary)...)
	f.settle()
	if unchanged := f.apply(append(fleet("profile: initial"), canary)...).Count(applier.Unchanged); unchanged != 21 {
		t.Errorf("only %d VPAs stayed as applied", unchanged)
	}
	f.apply(append(fleet(), canary)...)
	f.settle()
	for i := range 20 {
		f.hasMode(fmt.Sprint("w", i, "-deployment"), "")
	}
	if restored := f.events("VPARestored"); len(restored) > 0 {
		t.Errorf("the watcher fought the apply: %q", restored)
	}
}

func TestNothingIsWrittenWhileTheLockIsHeld(t *testing.T) {
	f := watched(t, "watch-namespaced", web)
	lock := func(annotations string) {
		f.put(`{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, annotations: {` + annotations + `}}}`)
	}
	expires := time.Now().Add(5 * time.Second)
	lock("vpagen.dev/lock-holder: dead, vpagen.dev/lock-expires: '" + expires.UTC().Format(time.RFC3339Nano) + "'")
	f.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.awaitMode("web-deployment", inPlace)
	if time.Now().Before(expires) {
		t.Error("the VPA was restored before the lock expired")
	}
}

func TestRestoresOnlyWhatIsWantedAndHasAWorkload(t *testing.T) {
	gone := deployment("gone", "profile: observe")
	going := deployment("going", "profile: observe")
	dropped := deployment("dropped", "profile: observe")
	f := watched(t, "watch-namespaced", gone, going, dropped, deployment("kept", "profile: observe"), web)
	noPrune := applier.Options{Inventory: "shop", NoPrune: true}
	_, err := f.applier.Apply(t.Context(), source(gone, going, web, canary), noPrune)
	f.must(err)
	handover := applier.Options{Inventory: "other", Adopt: true}
	_, err = f.applier.Apply(t.Context(), source(deployment("web", "profile: initial")), handover)
	f.must(err)

	f.patchWorkload("going", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	for _, name := range []string{"gone", "going"} {
		f.must(f.cluster.Client.Delete(t.Context(), f.workload(name)))
	}
	for _, name := range []string{"gone-deployment", "going-deployment", "dropped-deployment"} {
		f.must(f.cluster.Client.Delete(t.Context(), f.vpa(name)))
		f.settle()
		f.hasMode(name, "")
	}
	// It deletes nothing, and never writes another inventory's VPA.
	f.hasMode("kept-deployment", "Off")
	f.hasMode("web-deployment", "Initial")
}

func TestChangedAnnotationGetsOneWarning(t *testing.T) {
	f := watched(t, "watch-namespaced", web)
	f.put(deployment("web", "profile: observe"))
	f.awaitEvent("ProfileDiffers", `Warning Deployment web: vpagen.dev/profile is "observe" here, `+
		`but VPA web-deployment was applied with profile balanced`)
	f.quietly(func() { f.put(deployment("bystander")) })
	f.hasMode("web-deployment", inPlace)
}

func TestFailingVPABacksOffAndHoldsUpNoOther(t *testing.T) {
	f := watched(t, "watch-namespaced", web)
	var failures atomic.Int32
	f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/web-deployment") && failures.Add(1) <= 4 {
			return nil, errors.New("a passing fault")
		}
		return next.RoundTrip(r)
	})
	f.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.settle()
	f.awaitMode("web-deployment", inPlace)
	if events := f.events("VPAFailed"); len(events) != 1 {
		t.Errorf("the fault was reported as %q", events)
	}
}

func TestRefusedWriteWaitsForAChange(t *testing.T) {
	f := watched(t, "watch-namespaced", web)
	f.cluster.EnforcePolicy(t)
	f.patch("web-deployment",
		`{"metadata":{"labels":{"frozen":"yes"}},"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.awaitEvent("VPAFailed", "spec is immutable")
	f.quietly(func() { f.put(deployment("bystander")) })
	f.patch("web-deployment", `{"metadata":{"labels":{"frozen":null}}}`)
	f.awaitMode("web-deployment", inPlace)
}

func TestEachKindOfWriterRefusesTheOthersInventory(t *testing.T) {
	f := watched(t, "watch-live-namespaced")
	_, err := f.applier.Apply(t.Context(), source(deployment("x")), applier.Options{Inventory: "shop"})
	if err == nil || !strings.Contains(err.Error(), "is kept by vpactl watch --live") {
		t.Errorf("apply on a live inventory: %v", err)
	}
	applied := fixtureIn(t, testcluster.Shared(t))
	applied.apply(web)
	options := watch.Options{Namespace: applied.namespace, Inventory: "shop", Live: true}
	err = watch.Run(t.Context(), f.cluster.Config, options)
	if err == nil || !strings.Contains(err.Error(), "is kept by vpactl apply") {
		t.Errorf("a live watcher on an applied inventory: %v", err)
	}
}

func TestChangeThatAdmissionUndoesWaitsForAChange(t *testing.T) {
	f := watched(t, "watch-namespaced", web)
	f.tap.Intercept(testcluster.Mutate(`"updateMode":"InPlaceOrRecreate"`, `"updateMode":"Initial"`))
	f.patch("web-deployment", `{"spec":{"updatePolicy":{"updateMode":"Recreate"}}}`)
	f.awaitEvent("VPAFailed", "undoes our change")
	f.quietly(func() { f.put(deployment("bystander")) })
}

func TestMalformedNamespaceIsRefused(t *testing.T) {
	f := newFixture(t)
	options := watch.Options{Namespace: f.namespace, Inventory: "shop", WatchNamespaces: []string{f.namespace, ""}}
	err := watch.Run(t.Context(), f.cluster.Config, options)
	if err == nil || !strings.Contains(err.Error(), "correct --watch-namespace") {
		t.Errorf("the error is %v", err)
	}
}
