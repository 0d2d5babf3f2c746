package applier_test

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestAPolicysAdviceReachesTheUserOnce(t *testing.T) {
	s := newSite(t)
	s.cluster.AdviseIn(t, s.namespace, "set a maxAllowed")
	result := s.apply(fleet(5, "profile: observe")...)
	expect(t, "warnings", len(result.Warnings), 1)
	s.contains(result.Warnings[0], "/w2-deployment and 2 more: the API server warns: ")
	s.contains(result.Warnings[0], "set a maxAllowed")
	result, err := s.Pause(t.Context(), "deploy", "w0")
	s.must(err)
	s.contains(strings.Join(result.Warnings, "\n"), "set a maxAllowed")
}

func TestWhatTheClusterDefaultsIsNoDrift(t *testing.T) {
	t.Parallel()
	c := testcluster.Own(t, testcluster.Options{})
	early := siteIn(t, c)
	early.apply(web)
	c.DefaultFields(t)
	testtools.Eventually(t, "the defaults show", func() bool { return early.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas != nil })

	s := siteIn(t, c)
	s.tap.Intercept(testcluster.Mutate(`"targetRef":`, `"recommenders":[{"name":"hosted"}],"targetRef":`))
	s.did(s.apply(web), "created web-deployment")
	// The first run on a VPA that is older than a default learns of it.
	early.did(early.apply(web))
	for _, s := range []*site{s, early} {
		s.tap.Take()
		result, err := s.Diff(t.Context(), applier.FromBytes("input", []byte(s.render(web))), applier.Options{Inventory: "shop"})
		s.must(err)
		s.did(result)
		s.did(s.apply(web))
		s.wroteNothing()
	}

	for _, patch := range []string{
		`{"spec":{"updatePolicy":{"minReplicas":5}}}`,
		`{"spec":{"updatePolicy":{"evictAfterOOMSeconds":5}}}`,
		`{"spec":{"resourcePolicy":{"containerPolicies":[{"containerName":"*","controlledValues":"RequestsOnly","maxAllowed":{"cpu":"1"}}]}}}`,
	} {
		want := early.vpa("web-deployment").Spec
		early.patch("web-deployment", patch)
		early.did(early.apply(web), "configured web-deployment")
		expect(t, "the spec after "+patch, early.vpa("web-deployment").Spec, want)
		early.tap.Take()
		early.apply(web)
		early.wroteNothing()
	}
}
