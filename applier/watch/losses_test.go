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

// meanwhile holds the first request that ends so, makes a change, and gives the watcher's cache time to see it.
// The channel is closed when the request goes on.
func (s *site) meanwhile(method, suffix string, change func()) <-chan struct{} {
	var once sync.Once
	done := make(chan struct{})
	s.tap.Intercept(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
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

func (s *site) uid(name string) types.UID {
	s.Helper()
	if vpa := s.vpa(name); vpa != nil {
		return vpa.UID
	}
	return ""
}

// keeps expects that a VPA outlives what happens in do.
func (s *site) keeps(name string, do func()) {
	s.Helper()
	uid := s.uid(name)
	do()
	if s.settle(); uid == "" || s.uid(name) != uid {
		s.Errorf("%s had UID %q, and has %q", name, uid, s.uid(name))
	}
}

func TestOptOutThatIsUndoneDuringAPassDeletesNothing(t *testing.T) {
	s := watched(t, live, web)
	s.keeps("web-deployment", func() {
		undone := s.meanwhile(http.MethodPatch, "/configmaps/shop", func() { s.put(web) })
		s.put(deployment("web"))
		<-undone
	})
}

func TestWorkloadThatGoesDuringAPassGetsNoVPABack(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	s.put(web, canary)
	stop := s.start()
	s.settle()
	stop()
	// The new workload makes the pass take the lock, between its plan and its writes.
	s.put(deployment("new", "profile: observe"))
	s.must(s.cluster.Client.Delete(t.Context(), s.vpa("web-deployment")))
	gone := s.meanwhile(http.MethodPatch, "/configmaps/shop", func() { s.must(s.cluster.Client.Delete(t.Context(), s.workload("web"))) })
	s.tap.Take()
	s.start()
	<-gone
	s.settle()
	for _, write := range s.tap.TakeWrites() {
		if strings.HasSuffix(write, "/web-deployment") {
			t.Errorf("unexpected write: %s", write)
		}
	}
}

func TestAskingForAnotherWorkloadsNameLosesNoVPA(t *testing.T) {
	s := watched(t, live, deployment("api", "profile: observe"), web)
	s.keeps("api-deployment", func() {
		s.keeps("web-deployment", func() {
			s.put(deployment("api", "profile: observe", "name: web-deployment"))
			s.awaitEvent("RenderFailed", "is taken by")
		})
	})
}

func TestRenderErrorKeepsTheVPAOfAnUnfinishedRename(t *testing.T) {
	s := watched(t, live, web)
	s.cluster.EnforcePolicy(t)
	s.keeps("web-deployment", func() {
		s.put(deployment("web", "profile: balanced", "name: renamed", "exclude-containers: banned"))
		s.awaitEvent("VPAFailed", "may have no policy")
		s.put(deployment("web", "profile: balnced"))
		s.awaitEvent("RenderFailed", "unknown profile")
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
  - {name: v1, served: V1, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: v2, served: V2, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
	cloneSet = `{apiVersion: example.com/v1, kind: CloneSet, metadata: {name: db, annotations: {vpagen.dev/profile: initial}},
 spec: {pods: {spec: {containers: [{name: db}]}}}}`
)

func TestLiveFollowsACustomKindThroughItsVersions(t *testing.T) {
	s := newSite(t)
	s.deploy(live)
	s.account = s.tap.Wrap(s.cluster.Config)
	serve := func(v1, v2 string) {
		s.put(strings.NewReplacer("served: V1", "served: "+v1, "served: V2", "served: "+v2).Replace(cloneSetCRD))
	}
	serve("true", "false")
	s.awaitServed("example.com", "CloneSet")
	s.put(cloneSet, "\n"+canary)
	s.configure(header + "kinds: [{group: example.com, kind: CloneSet, podTemplate: spec.pods}]\n")
	stop := s.start()
	s.awaitMode("db-cloneset", "Initial")

	s.keeps("db-cloneset", func() {
		serve("false", "true")
		testtools.Eventually(t, "the VPA names the new version", func() bool { return s.vpa("db-cloneset").Spec.TargetRef.APIVersion == "example.com/v2" })
	})
	// The workload still exists while its kind is not served.
	s.keeps("db-cloneset", func() {
		stop()
		serve("false", "false")
		s.start()
		s.awaitLog("kept while the cluster does not serve CloneSet.example.com")
	})
	s.configure(header)
	s.awaitMode("db-cloneset", "")
}
