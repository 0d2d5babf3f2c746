package applier_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

var errCut = errors.New("the line was cut")

// cutAt lets requests through until the one that isCut selects, and none after it.
func cutAt(isCut func(*http.Request) bool, serverActs bool) (intercept testcluster.Interceptor, wasCut func() bool) {
	var (
		mutex sync.Mutex
		dead  bool
	)
	intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		mutex.Lock()
		wasDead := dead
		dead = dead || isCut(r)
		isDead := dead
		mutex.Unlock()
		if !isDead {
			return next.RoundTrip(r)
		}
		if !wasDead && serverActs {
			if response, err := next.RoundTrip(r); err == nil {
				_ = response.Body.Close()
			}
		}
		return nil, errCut
	}
	wasCut = func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return dead
	}
	return intercept, wasCut
}

// clockAhead makes the server's clock read ahead, so that the lock of a run that was cut has expired.
func clockAhead(by time.Duration) testcluster.Interceptor {
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil {
			response.Header.Set("Date", time.Now().Add(by).UTC().Format(http.TimeFormat))
		}
		return response, err
	}
}

var (
	beforeCut = []string{
		deployment("same", "profile: observe"),
		deployment("changed", "profile: balanced"),
		deployment("renamed", "profile: observe"),
		deployment("frozen", "profile: observe"),
		deployment("dropped", "profile: observe"),
	}
	duringCut = []string{
		deployment("same", "profile: observe"),
		deployment("changed", "profile: initial"),
		deployment("renamed", "profile: observe", "name: new-name"),
		deployment("frozen", "profile: initial"),
		deployment("dropped"),
		deployment("created", "profile: memory"),
	}
	// otherInput wants none of what the cut run created, and wants back what it pruned.
	otherInput = []string{
		deployment("changed", "profile: memory"),
		deployment("renamed", "profile: initial", "name: third-name"),
		deployment("dropped", "profile: observe"),
	}
)

func fixtureBeforeCut(t *testing.T) *fixture {
	f := fixtureIn(t, testcluster.Shared(t))
	f.cluster.EnforcePolicy(t)
	f.cluster.Apply(t, f.namespace, deployment("frozen")+testcluster.HandWrittenVPA("foreign", "elsewhere", "Initial"))
	f.apply(beforeCut...)
	f.mark("frozen-deployment", "frozen")
	f.tap.Take()
	return f
}

// TestCutAtEveryRequest cuts a run that creates, changes, renames, recreates and prunes.
func TestCutAtEveryRequest(t *testing.T) {
	t.Parallel()
	whole := fixtureBeforeCut(t)
	var lockWrites atomic.Int32
	whole.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodPatch {
			body, _ := r.GetBody() // a copy of bytes in memory
			if text, _ := io.ReadAll(body); strings.Contains(string(text), `lock-expires":"`) {
				lockWrites.Add(1)
			}
		}
		return next.RoundTrip(r)
	})
	whole.expectChanges(whole.apply(duringCut...),
		"created created-deployment", "configured changed-deployment", "created new-name",
		"pruned renamed-deployment", "recreated frozen-deployment", "pruned dropped-deployment")
	// Requests run in parallel, so each is known by what it is and how often it came before, not by its place.
	var requests []string
	for _, request := range whole.tap.Take() {
		requests = append(requests, strings.ReplaceAll(request, whole.namespace, "NS"))
	}
	// On a slow machine the lock is also renewed, which the runs to be cut may not repeat.
	const takenAndConfirmed = 2
	for range lockWrites.Load() - takenAndConfirmed {
		i := slices.Index(requests, "PATCH /api/v1/namespaces/NS/configmaps/shop")
		requests = slices.Delete(requests, i, i+1)
	}
	const minRequests = 20
	if len(requests) < minRequests {
		t.Fatalf("only %d requests to cut, want at least %d: %q", len(requests), minRequests, requests)
	}
	seen := map[string]int{}
	for _, request := range requests {
		seen[request]++
		occurrence := seen[request]
		for _, serverActs := range []bool{false, true} {
			for inputName, input := range map[string][]string{"same": duringCut, "other": otherInput} {
				name := fmt.Sprintf("%s #%d acted=%t then %s input", request, occurrence, serverActs, inputName)
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					cutThenApply(t, request, occurrence, serverActs, input)
				})
			}
		}
	}
}

func cutThenApply(t *testing.T, request string, occurrence int, serverActs bool, input []string) {
	f := fixtureBeforeCut(t)
	foreign := f.vpa("foreign").ResourceVersion
	intercept, wasCut := cutAt(func(r *http.Request) bool {
		if strings.ReplaceAll(testcluster.Describe(r), f.namespace, "NS") == request {
			occurrence--
		}
		return occurrence == 0
	}, serverActs)
	f.tap.Intercept(intercept)
	if _, err := f.try(applier.Options{}, f.render(duringCut...)); err == nil || !wasCut() {
		t.Fatalf("the run was not cut: %v", err)
	}
	live := f.vpas()
	if _, hasOld := live["renamed-deployment"]; !hasOld && live["new-name"].UID == "" {
		t.Error("the old name was pruned before the new one existed")
	}

	f.tap.Intercept(clockAhead(20 * time.Second))
	f.apply(input...)
	f.expectInput(input, "foreign")
	expect(t, "the foreign VPA's version", f.vpa("foreign").ResourceVersion, foreign)
	f.tap.Take()
	f.apply(input...)
	f.expectNoWrites()
}

// cutEverywhere runs a scene again and again, cut one request later each time, until it gets through.
func cutEverywhere(t *testing.T, scene func(f *fixture, cut func(run func() error))) {
	t.Parallel()
	for _, serverActs := range []bool{false, true} {
		t.Run(fmt.Sprint("acted=", serverActs), func(t *testing.T) {
			t.Parallel()
			for n, through := 1, false; !through && !t.Failed(); n++ {
				f := fixtureIn(t, testcluster.Shared(t))
				left := n
				scene(f, func(run func() error) {
					intercept, wasCut := cutAt(func(*http.Request) bool { left--; return left == 0 }, serverActs)
					f.tap.Intercept(intercept)
					err := run()
					through = !wasCut()
					if through != (err == nil) {
						t.Errorf("at request %d, the error is %v", n, err)
					}
					f.tap.Intercept(clockAhead(20 * time.Second))
				})
			}
		})
	}
}

func TestDeleteCutAtEveryRequest(t *testing.T) {
	cutEverywhere(t, func(f *fixture, cut func(func() error)) {
		f.apply(web)
		remove := func() error { _, err := f.Delete(f.Context(), applier.Options{Inventory: "shop"}); return err }
		cut(remove)
		f.finishRemoval(remove)
		f.expectVPAs()
	})
}

func TestOrphanCutAtEveryRequest(t *testing.T) {
	cutEverywhere(t, func(f *fixture, cut func(func() error)) {
		f.apply(web)
		remove := func() error { _, err := f.Orphan(f.Context(), applier.Options{Inventory: "shop"}); return err }
		cut(remove)
		f.finishRemoval(remove)
		f.expectVPAs("web-deployment")
		expect(f, "the inventory's label", f.vpa("web-deployment").Labels[keys.PartOf], "")
	})
}

func (f *fixture) finishRemoval(remove func() error) {
	f.Helper()
	if err := remove(); err != nil {
		f.contains(err.Error(), "does not exist")
	}
	left, err := f.Inventories(f.Context(), false)
	f.must(err)
	expect(f, "inventories", len(left), 0)
}

func TestRecreationOfAWorkloadCutAtEveryRequest(t *testing.T) {
	cutEverywhere(t, func(f *fixture, cut func(func() error)) {
		f.applyWith(all, web)
		was := f.vpa("web-deployment")
		options := applier.Options{All: true, Recreate: applier.RecreateAll}
		// The garbage collector would take a VPA whose owner is gone.
		owners := func() []metav1.OwnerReference {
			var workload appsv1.Deployment
			key := client.ObjectKey{Namespace: f.namespace, Name: "web"}
			f.must(client.IgnoreNotFound(f.cluster.Client.Get(f.Context(), key, &workload)))
			now := f.vpa("web-deployment")
			if now.UID != was.UID || len(now.OwnerReferences) > 0 && now.OwnerReferences[0].UID != workload.UID {
				f.Errorf("the workload's UID is %q, and the VPA is %+v", workload.UID, now.ObjectMeta)
			}
			return now.OwnerReferences
		}
		cut(func() error { _, err := f.try(options, f.render(reselected(web))); return err })
		owners()
		f.applyWith(options, reselected(web))
		if now := owners(); len(now) != 1 || now[0].UID == was.OwnerReferences[0].UID {
			f.Errorf("the owners are %+v", now)
		}
		f.expectInput([]string{web})
	})
}
