package watch_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/vpagen/vpagen/internal/testing/testtools"
)

// meanwhile holds the first request with that method and path suffix, makes a change,
// and gives the watcher's cache time to see it.
// The channel is closed when the request goes on.
func (f *fixture) meanwhile(method, suffix string, change func()) <-chan struct{} {
	var once sync.Once
	done := make(chan struct{})
	f.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
			once.Do(func() {
				defer close(done)
				change()
				time.Sleep(200 * time.Millisecond)
			})
		}
		return next.RoundTrip(r)
	})
	return done
}

func (f *fixture) uid(name string) types.UID {
	f.Helper()
	if vpa := f.vpa(name); vpa != nil {
		return vpa.UID
	}
	return ""
}

// keeps expects that a VPA outlives what happens in do.
func (f *fixture) keeps(name string, do func()) {
	f.Helper()
	uid := f.uid(name)
	do()
	f.settle()
	if uid == "" || f.uid(name) != uid {
		f.Errorf("%s had UID %q, and has %q", name, uid, f.uid(name))
	}
}

func TestOptOutThatIsUndoneDuringAPassDeletesNothing(t *testing.T) {
	f := watched(t, live, web)
	f.keeps("web-deployment", func() {
		undone := f.meanwhile(http.MethodPatch, "/configmaps/shop", func() { f.put(web) })
		f.put(deployment("web"))
		<-undone
	})
}

func TestWorkloadThatGoesDuringAPassGetsNoVPABack(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	f.put(web, canary)
	stop := f.start()
	f.settle()
	stop()
	// The new workload makes the pass take the lock, between its plan and its writes.
	f.put(deployment("new", "profile: observe"))
	f.must(f.cluster.Client.Delete(t.Context(), f.vpa("web-deployment")))
	gone := f.meanwhile(http.MethodPatch, "/configmaps/shop", func() {
		f.must(f.cluster.Client.Delete(t.Context(), f.workload("web")))
	})
	f.tap.Take()
	f.start()
	<-gone
	f.settle()
	for _, write := range f.tap.TakeWrites() {
		if strings.HasSuffix(write, "/web-deployment") {
			t.Errorf("unexpected write: %s", write)
		}
	}
}

func TestAskingForAnotherWorkloadsNameLosesNoVPA(t *testing.T) {
	f := watched(t, live, deployment("api", "profile: observe"), web)
	f.keeps("api-deployment", func() {
		f.keeps("web-deployment", func() {
			f.put(deployment("api", "profile: observe", "name: web-deployment"))
			f.awaitEvent("RenderFailed", "is taken by")
		})
	})
}

func TestRenderErrorKeepsTheVPAOfAnUnfinishedRename(t *testing.T) {
	f := watched(t, live, web)
	f.cluster.EnforcePolicy(t)
	f.keeps("web-deployment", func() {
		f.put(deployment("web", "profile: balanced", "name: renamed", "exclude-containers: banned"))
		f.awaitEvent("VPAFailed", "may have no policy")
		f.put(deployment("web", "profile: balnced"))
		f.awaitEvent("RenderFailed", "unknown profile")
	})
}

const (
	cloneSetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clonesets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: CloneSet, plural: clonesets}
  versions:
  - name: v1
    served: V1
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - name: v2
    served: V2
    storage: false
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`
	cloneSet = `{apiVersion: example.com/v1, kind: CloneSet,
 metadata: {name: db, annotations: {vpagen.dev/profile: initial}},
 spec: {pods: {spec: {containers: [{name: db}]}}}}`
)

func TestLiveFollowsACustomKindThroughItsVersions(t *testing.T) {
	f := newFixture(t)
	f.deploy(live)
	f.account = f.tap.Wrap(f.cluster.Config)
	serve := func(v1, v2 string) {
		f.put(strings.NewReplacer("served: V1", "served: "+v1, "served: V2", "served: "+v2).Replace(cloneSetCRD))
	}
	serve("true", "false")
	f.awaitServed("example.com", "CloneSet")
	f.put(cloneSet, "\n"+canary)
	f.configure(header + "kinds: [{group: example.com, kind: CloneSet, podTemplate: spec.pods}]\n")
	stop := f.start()
	f.awaitMode("db-cloneset", "Initial")

	f.keeps("db-cloneset", func() {
		serve("false", "true")
		testtools.Eventually(t, "the VPA names the new version", func() bool {
			return f.vpa("db-cloneset").Spec.TargetRef.APIVersion == "example.com/v2"
		})
	})
	// The workload still exists while its kind is not served.
	f.keeps("db-cloneset", func() {
		stop()
		serve("false", "false")
		f.start()
		f.awaitLog("kept while the cluster does not serve CloneSet.example.com")
	})
	f.configure(header)
	f.awaitMode("db-cloneset", "")
}
