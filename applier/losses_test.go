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

func isWriteOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		return r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+name)
	}
}

func isVPARequest(r *http.Request) bool { return strings.Contains(r.URL.Path, "autoscalers/") }

func inNamespace(document, namespace string) string {
	return strings.Replace(document, "\nmetadata:\n", "\nmetadata:\n  namespace: "+namespace+"\n", 1)
}

func TestPartialApplyIsAlreadyRecorded(t *testing.T) {
	f := newFixture(t)
	cut, _ := cutAt(isWriteOf("web-deployment"), true)
	f.tap.Intercept(cut)
	f.refused(applier.Options{}, f.render(web), errCut.Error())
	f.expectVPAs("web-deployment")

	f.tap.Intercept(clockAhead(20 * time.Second))
	f.expectChanges(f.apply(api), "created api-deployment", "pruned web-deployment")
}

func TestDeniedDeleteKeepsItsEntry(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(web, api)
	f.mark("web-deployment", "undeletable")
	f.refused(applier.Options{}, f.render(webOut, api), "this VPA must stay")
	f.expectRecord("api-deployment current", "web-deployment unwanted")

	f.patch("web-deployment", `{"metadata":{"labels":{"undeletable":null}}}`)
	f.expectChanges(f.apply(webOut, api), "pruned web-deployment")
	f.expectRecord("api-deployment current")
}

func TestLastVPAOfANamespaceIsPruned(t *testing.T) {
	f := newFixture(t)
	other := f.cluster.Namespace(t)
	f.apply(api, inNamespace(web, other))
	expect(t, "additional namespaces", f.inventory().Annotations["applyset.kubernetes.io/additional-namespaces"], other)

	f.expectChanges(f.apply(api), "pruned web-deployment")
	if f.cluster.VPA(t, other, "web-deployment") != nil {
		t.Error("the VPA is still there")
	}
	expect(t, "additional namespaces", f.inventory().Annotations["applyset.kubernetes.io/additional-namespaces"], "")
}

func TestVPAThatMovedToAnotherInventoryIsNotPruned(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	uid := f.vpa("web-deployment").UID
	f.refused(applier.Options{Inventory: "other"}, f.render(web), "belongs to another inventory")
	f.expectChanges(f.applyWith(applier.Options{Inventory: "other", Adopt: true}, web), "adopted web-deployment")

	f.refused(applier.Options{}, f.render(web, api), "belongs to another inventory")
	f.expectChanges(f.apply(api), "skipped web-deployment")
	expect(t, "UID", f.vpa("web-deployment").UID, uid)
	f.expectRecord("api-deployment current")
}

func TestCopiedLabelsAreNoOwnership(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	copied := f.vpa("web-deployment")
	copied.Name, copied.ResourceVersion, copied.UID, copied.Spec.TargetRef.Name = "copy", "", "", "elsewhere"
	f.must(f.cluster.Client.Create(t.Context(), copied))

	result := f.apply(webOut, api)
	f.expectVPAs("api-deployment", "copy")
	f.contains(strings.Join(result.Warnings, "\n"), "copy: it has this inventory's label but is not in its record")
	_, err := f.Delete(t.Context(), applier.Options{Inventory: "shop"})
	f.must(err)
	f.expectVPAs("copy")
}

func TestOldNameStaysUntilItsReplacementExists(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(web, api)
	denied := deployment("web", "profile: observe", "name: renamed", "exclude-containers: banned")
	result := f.refused(applier.Options{}, f.render(denied, apiOut), "banned may have no policy")
	// Only the prune of the VPA that it replaces is held back.
	f.expectChanges(result, "failed renamed", "skipped web-deployment", "pruned api-deployment")
	f.expectRecord("web-deployment unwanted")

	result = f.apply(deployment("web", "profile: observe", "name: renamed"))
	f.expectChanges(result, "created renamed", "pruned web-deployment")
	f.contains(strings.Join(result.Warnings, "\n"),
		"a renamed VPA keeps only the samples since the recommender last started")
}

func TestLostInventoryDeletesNothingAndKeepsItsID(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	id := f.inventory().Labels["applyset.kubernetes.io/id"]
	f.must(f.cluster.Client.Delete(t.Context(), f.inventory()))

	result := f.apply(api)
	f.expectChanges(result)
	f.expectVPAs("api-deployment", "web-deployment")
	f.contains(strings.Join(result.Warnings, "\n"), "web-deployment: it has this inventory's label")
	expect(t, "ID", f.inventory().Labels["applyset.kubernetes.io/id"], id)
	expect(t, "member label", f.vpa("api-deployment").Labels[keys.PartOf], id)
}

func TestInvalidValueIsNotTakenForImmutability(t *testing.T) {
	f := newFixture(t)
	bounded := deployment("web", "profile: observe", "max-allowed: memory=1Gi")
	f.apply(bounded)
	uid := f.vpa("web-deployment").UID
	f.tap.Take()
	invalid := strings.Replace(f.render(bounded), "memory: 1Gi", "memory: 1GB", 1)
	f.refused(applier.Options{}, invalid, "quantities must match")
	expect(t, "UID", f.vpa("web-deployment").UID, uid)
	f.expectRecord("web-deployment current")
}

func TestSecondDenialBehindImmutableKeepsTheVPA(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(web)
	f.mark("web-deployment", "frozen")
	uid := f.vpa("web-deployment").UID
	f.refused(applier.Options{}, f.render(deployment("web", "profile: initial", "exclude-containers: banned")),
		"banned may have no policy; a new object would be refused as well")
	expect(t, "UID", f.vpa("web-deployment").UID, uid)
}

func TestFinalizerKeepsTheEntryUntilTheVPAIsGone(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	f.patch("web-deployment", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	f.contains(f.apply(webOut, api).Changes[1].Detail, "finalizer example.com/hold")
	f.expectRecord("api-deployment current", "web-deployment unwanted")

	f.tap.Take()
	f.expectChanges(f.apply(webOut, api), "skipped web-deployment")
	f.refused(applier.Options{}, f.render(web, api), "it is being deleted")
	f.expectNoWrites()

	f.patch("web-deployment", `{"metadata":{"finalizers":null}}`)
	f.apply(webOut, api)
	f.expectRecord("api-deployment current")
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
	f := newFixture(t)
	f.apply(web, api)
	f.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		f.patch("web-deployment", `{"metadata":{"labels":{"vpagen.dev/managed":null}}}`)
	}))
	f.expectChanges(f.apply(webOut, api), "skipped web-deployment")
	f.expectVPAs("api-deployment", "web-deployment")
}

func TestVPAThatAppearsJustBeforeOurCreateIsNotOverwritten(t *testing.T) {
	f := newFixture(t)
	f.tap.Intercept(before(isWriteOf("web-deployment"), func() {
		f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Initial"))
	}))
	f.refused(applier.Options{}, f.render(web), "is not this inventory's")
	expect(t, "mode", f.mode("web-deployment"), "Initial")
	f.expectRecord()
}

func TestSomeoneElsesVPAUnderARecordedNameIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.apply(web, api)
	f.must(f.cluster.Client.Delete(t.Context(), f.vpa("web-deployment")))
	f.cluster.Apply(t, f.namespace, testcluster.HandWrittenVPA("web-deployment", "web", "Initial"))
	f.refused(applier.Options{}, f.render(web, api), "is not this inventory's")
	f.expectChanges(f.apply(webOut, api), "skipped web-deployment")
	expect(t, "mode", f.mode("web-deployment"), "Initial")
}

func TestProofIsOfTheVPAThatWouldBeCreated(t *testing.T) {
	f := newFixture(t)
	f.cluster.EnforcePolicy(t)
	f.apply(web)
	f.mark("web-deployment", "frozen")
	f.mark("web-deployment", "approved")
	uid := f.vpa("web-deployment").UID
	// Only the label that someone else added gets this VPA past the policy.
	sensitive := deployment("web", "profile: observe", "exclude-containers: sensitive")
	f.refused(applier.Options{}, f.render(sensitive), "needs approval")
	if got := f.vpa("web-deployment"); got == nil || got.UID != uid {
		t.Errorf("the VPA is now %+v", got)
	}
}

func TestVPAThatTheInputNowHasByHandIsKept(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]applier.Options{"VPAs only": {}, "all": all} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.apply(web, api)
			uid := f.vpa("web-deployment").UID
			f.applyWith(options, webOut, api, testcluster.HandWrittenVPA("web-deployment", "web", "Off"))
			if got := f.vpa("web-deployment"); got == nil || got.UID != uid || got.Labels[keys.PartOf] != "" {
				t.Errorf("the VPA is now %+v", got)
			}
			f.expectRecord("api-deployment current")
		})
	}
}
