package applier_test

import (
	"strings"
	"testing"

	"github.com/vpagen/vpagen/applier"
	"github.com/vpagen/vpagen/internal/testing/testcluster"
	"github.com/vpagen/vpagen/internal/testing/testtools"
)

func TestAPolicysAdviceReachesTheUserOnce(t *testing.T) {
	f := newFixture(t)
	f.cluster.AdviseIn(t, f.namespace, "set a maxAllowed")
	result := f.apply(fleet(5, "profile: observe")...)
	expect(t, "warnings", len(result.Warnings), 1)
	f.contains(result.Warnings[0], "/w2-deployment and 2 more: the API server warns: ")
	f.contains(result.Warnings[0], "set a maxAllowed")
	result, err := f.Pause(t.Context(), "deploy", "w0")
	f.must(err)
	f.contains(strings.Join(result.Warnings, "\n"), "set a maxAllowed")
}

func TestWhatTheClusterDefaultsIsNoDrift(t *testing.T) {
	t.Parallel()
	c := testcluster.Own(t, testcluster.Options{})
	early := fixtureIn(t, c)
	early.apply(web)
	c.DefaultFields(t)
	testtools.Eventually(t, "the defaults show", func() bool {
		return early.vpa("web-deployment").Spec.UpdatePolicy.MinReplicas != nil
	})

	f := fixtureIn(t, c)
	f.tap.Intercept(testcluster.Mutate(`"targetRef":`, `"recommenders":[{"name":"hosted"}],"targetRef":`))
	f.expectChanges(f.apply(web), "created web-deployment")
	// The first run on a VPA that is older than a default learns of it.
	early.expectChanges(early.apply(web))
	for _, f := range []*fixture{f, early} {
		f.tap.Take()
		result, err := f.Diff(t.Context(), f.source(web), applier.Options{Inventory: "shop"})
		f.must(err)
		f.expectChanges(result)
		f.expectChanges(f.apply(web))
		f.expectNoWrites()
	}

	for _, patch := range []string{
		`{"spec":{"updatePolicy":{"minReplicas":5}}}`,
		`{"spec":{"updatePolicy":{"evictAfterOOMSeconds":5}}}`,
		`{"spec":{"resourcePolicy":{"containerPolicies":[` +
			`{"containerName":"*","controlledValues":"RequestsOnly","maxAllowed":{"cpu":"1"}}]}}}`,
	} {
		want := early.vpa("web-deployment").Spec
		early.patch("web-deployment", patch)
		early.expectChanges(early.apply(web), "configured web-deployment")
		expect(t, "the spec after "+patch, early.vpa("web-deployment").Spec, want)
		early.tap.Take()
		early.apply(web)
		early.expectNoWrites()
	}
}
