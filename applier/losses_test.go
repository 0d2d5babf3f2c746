package applier_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/kube/keys"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
)

// Each test here is a way in which another applier has lost or leaked objects.

var (
	web, webOut = deployment("web", "profile: observe"), deployment("web")
	api, apiOut = deployment("api", "profile: initial"), deployment("api")
)

func isWriteOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		return r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+name)
	}
}

func inNamespace(document, namespace string) string {
	return strings.Replace(document, "\nmetadata:\n", "\nmetadata:\n  namespace: "+namespace+"\n", 1)
}

func TestPartialApplyIsAlreadyRecorded(t *testing.T) {
	s := newSite(t)
	cut, _ := cutAt(isWriteOf("web-deployment"), true)
	s.tap.Intercept(cut)
	s.refused(applier.Options{}, s.render(web), errCut.Error())
	s.has("web-deployment")

	s.tap.Intercept(later(20 * time.Second))
	s.did(s.apply(api), "created api-deployment", "pruned web-deployment")
}

func TestDeniedDeleteKeepsItsEntry(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(web, api)
	s.mark("web-deployment", "undeletable")
	s.refused(applier.Options{}, s.render(webOut, api), "this VPA must stay")
	s.records("api-deployment current", "web-deployment unwanted")

	s.patch("web-deployment", `{"metadata":{"labels":{"undeletable":null}}}`)
	s.did(s.apply(webOut, api), "pruned web-deployment")
	s.records("api-deployment current")
}

func TestLastVPAOfANamespaceIsPruned(t *testing.T) {
	s := newSite(t)
	other := s.cluster.Namespace(t)
	s.apply(api, inNamespace(web, other))
	expect(t, "additional namespaces", s.inventory().Annotations["applyset.kubernetes.io/additional-namespaces"], other)

	s.did(s.apply(api), "pruned web-deployment")
	if s.cluster.VPA(t, other, "web-deployment") != nil {
		t.Error("the VPA is still there")
	}
	expect(t, "additional namespaces", s.inventory().Annotations["applyset.kubernetes.io/additional-namespaces"], "")
}

func TestVPAThatMovedToAnotherInventoryIsNotPruned(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	uid := s.vpa("web-deployment").UID
	s.refused(applier.Options{Inventory: "other"}, s.render(web), "belongs to another inventory")
	s.did(s.applyWith(applier.Options{Inventory: "other", Adopt: true}, web), "adopted web-deployment")

	s.refused(applier.Options{}, s.render(web, api), "belongs to another inventory")
	s.did(s.apply(api), "skipped web-deployment")
	expect(t, "UID", s.vpa("web-deployment").UID, uid)
	s.records("api-deployment current")
}

func TestCopiedLabelsAreNoOwnership(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	copied := s.vpa("web-deployment")
	copied.Name, copied.ResourceVersion, copied.UID, copied.Spec.TargetRef.Name = "copy", "", "", "elsewhere"
	s.must(s.cluster.Client.Create(t.Context(), copied))

	result := s.apply(webOut, api)
	s.has("api-deployment", "copy")
	s.contains(strings.Join(result.Warnings, "\n"), "copy: it has this inventory's label but is not in its record")
	_, err := s.Delete(t.Context(), applier.Options{Inventory: "shop"})
	s.must(err)
	s.has("copy")
}

func TestOldNameStaysUntilItsReplacementExists(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(web, api)
	denied := deployment("web", "profile: observe", "name: renamed", "exclude-containers: banned")
	result := s.refused(applier.Options{}, s.render(denied, apiOut), "banned may have no policy")
	// Only the prune of the VPA that it replaces is held back.
	s.did(result, "failed renamed", "skipped web-deployment", "pruned api-deployment")
	s.records("web-deployment unwanted")

	result = s.apply(deployment("web", "profile: observe", "name: renamed"))
	s.did(result, "created renamed", "pruned web-deployment")
	s.contains(strings.Join(result.Warnings, "\n"), "a renamed VPA keeps only the samples since the recommender last started")
}

func TestLostInventoryDeletesNothingAndKeepsItsID(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	id := s.inventory().Labels["applyset.kubernetes.io/id"]
	s.must(s.cluster.Client.Delete(t.Context(), s.inventory()))

	result := s.apply(api)
	s.did(result)
	s.has("api-deployment", "web-deployment")
	s.contains(strings.Join(result.Warnings, "\n"), "web-deployment: it has this inventory's label")
	expect(t, "ID", s.inventory().Labels["applyset.kubernetes.io/id"], id)
	expect(t, "member label", s.vpa("api-deployment").Labels[keys.PartOf], id)
}

func TestInvalidValueIsNotTakenForImmutability(t *testing.T) {
	s := newSite(t)
	bounded := deployment("web", "profile: observe", "max-allowed: memory=1Gi")
	s.apply(bounded)
	uid := s.vpa("web-deployment").UID
	s.tap.Take()
	s.refused(applier.Options{}, strings.Replace(s.render(bounded), "memory: 1Gi", "memory: 1GB", 1), "quantities must match")
	expect(t, "UID", s.vpa("web-deployment").UID, uid)
	s.records("web-deployment current")
}

func TestSecondDenialBehindImmutableKeepsTheVPA(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(web)
	s.mark("web-deployment", "frozen")
	uid := s.vpa("web-deployment").UID
	s.refused(applier.Options{}, s.render(deployment("web", "profile: initial", "exclude-containers: banned")),
		"banned may have no policy; a new object would be refused as well")
	expect(t, "UID", s.vpa("web-deployment").UID, uid)
}

func TestFinalizerKeepsTheEntryUntilTheVPAIsGone(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.patch("web-deployment", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	s.contains(s.apply(webOut, api).Changes[1].Detail, "finalizer example.com/hold")
	s.records("api-deployment current", "web-deployment unwanted")

	s.tap.Take()
	s.did(s.apply(webOut, api), "skipped web-deployment")
	s.refused(applier.Options{}, s.render(web, api), "it is being deleted")
	s.wroteNothing()

	s.patch("web-deployment", `{"metadata":{"finalizers":null}}`)
	s.apply(webOut, api)
	s.records("api-deployment current")
}

// before runs a change just before the first request that matches reaches the server.
func before(matches func(*http.Request) bool, change func()) testcluster.Interceptor {
	var once sync.Once
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if matches(r) {
			once.Do(change)
		}
		return next.RoundTrip(r)
	}
}

func TestVPAThatChangesHandsJustBeforeItsDeleteStays(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		s.patch("web-deployment", `{"metadata":{"labels":{"vpagen.dev/managed":null}}}`)
	}))
	s.did(s.apply(webOut, api), "skipped web-deployment")
	s.has("api-deployment", "web-deployment")
}

func TestVPAThatAppearsJustBeforeOurCreateIsNotOverwritten(t *testing.T) {
	s := newSite(t)
	s.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		s.cluster.Apply(t, s.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Initial"))
	}))
	s.refused(applier.Options{}, s.render(web), "is not this inventory's")
	expect(t, "mode", s.mode("web-deployment"), "Initial")
	s.records()
}

func TestSomeoneElsesVPAUnderARecordedNameIsLeftAlone(t *testing.T) {
	s := newSite(t)
	s.apply(web, api)
	s.must(s.cluster.Client.Delete(t.Context(), s.vpa("web-deployment")))
	s.cluster.Apply(t, s.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Initial"))
	s.refused(applier.Options{}, s.render(web, api), "is not this inventory's")
	s.did(s.apply(webOut, api), "skipped web-deployment")
	expect(t, "mode", s.mode("web-deployment"), "Initial")
}

func TestProofIsOfTheVPAThatWouldBeCreated(t *testing.T) {
	s := newSite(t)
	s.cluster.EnforcePolicy(t)
	s.apply(web)
	s.mark("web-deployment", "frozen")
	s.mark("web-deployment", "approved")
	uid := s.vpa("web-deployment").UID
	// Only the label that someone else added gets this VPA past the policy.
	s.refused(applier.Options{}, s.render(deployment("web", "profile: observe", "exclude-containers: sensitive")), "needs approval")
	if got := s.vpa("web-deployment"); got == nil || got.UID != uid {
		t.Errorf("the VPA is now %+v", got)
	}
}

func TestVPAThatTheInputNowHasByHandIsKept(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]applier.Options{"VPAs only": {}, "all": all} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.apply(web, api)
			uid := s.vpa("web-deployment").UID
			s.applyWith(options, webOut, api, testcluster.HandWrittenVPA("web-deployment", "web", "Off"))
			if got := s.vpa("web-deployment"); got == nil || got.UID != uid || got.Labels[keys.PartOf] != "" {
				t.Errorf("the VPA is now %+v", got)
			}
			s.records("api-deployment current")
		})
	}
}
